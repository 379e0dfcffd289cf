"""What the detection recipe does around training."""
