"""Stuttering events: simulating them, and running a detector. Nothing here needs torch but `stages`."""
