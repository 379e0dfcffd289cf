"""From a recording's speaker embeddings to who spoke when, on NumPy."""
