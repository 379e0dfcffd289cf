"""Speaker embeddings: a classifier of the training speakers, used without its last layer."""
