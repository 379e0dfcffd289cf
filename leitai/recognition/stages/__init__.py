"""What the recognition recipes do around training."""
