"""Separating four sources, with a band-split network or Conv-TasNet."""
