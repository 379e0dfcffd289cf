"""Restoring speech by generating a frozen codec's tokens, as the challenge's baseline does."""
