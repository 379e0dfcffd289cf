"""Training-time augmentation. Every random choice comes from the generator that the item is given."""
