"""Speech recognition from a model folder: searches, language models and streaming. Only `wenet` needs torch."""
