"""Restoring speech with a causal band-split network."""
