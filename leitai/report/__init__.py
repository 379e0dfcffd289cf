"""Pages that work offline: an experiment's report, the index of several, and the listening test."""
