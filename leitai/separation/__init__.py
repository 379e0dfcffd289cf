"""Splitting a recording into four sources."""
