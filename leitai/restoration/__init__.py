"""Degrading speech, and restoring it without torch."""
