"""Training and exporting a recogniser."""
