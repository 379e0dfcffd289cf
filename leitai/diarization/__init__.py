"""Running a diarization model folder, on NumPy, SciPy and onnxruntime. Times are in frames of 10 ms."""
