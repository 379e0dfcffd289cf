"""Scorers. They import no torch."""
