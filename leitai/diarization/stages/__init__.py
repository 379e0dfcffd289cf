"""How a recipe builds, tunes, decodes and scores a diarization model."""
