"""Option parsing, the step runner, launchers and set-up. The standard library is all that they use."""
