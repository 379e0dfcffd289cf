"""Running a model folder with NumPy and onnxruntime alone.

A submission carries a copy of this package, `errors.py` and `files.py`, so imports here are relative.
"""
