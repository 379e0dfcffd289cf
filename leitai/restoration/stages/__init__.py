"""The restoration recipe's stages, apart from training."""
