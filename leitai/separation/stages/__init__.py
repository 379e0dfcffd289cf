"""The stages of the separation recipe."""
