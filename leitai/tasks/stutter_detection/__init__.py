"""Training and exporting a detector of stuttering events."""
