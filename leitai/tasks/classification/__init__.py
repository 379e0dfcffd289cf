"""One label for an utterance: its dialect, or any other column."""
