# The baseline's schedule is for the full corpus: on an hour of audio it ends after about 120 steps.
base: shared/small.yaml
description: The official LSTM and its features, trained as the small systems are
frontend: {frame_length_ms: 20, window: hamming, spectrum: magnitude, low_hz: 0}
augment: {crop_seconds: 1.0, mixup: 0.2}
model:
  normalize: mean
  encoder: {name: lstm, size: 128}
  pooling: mean
  batch_norm: false
  embedding_size: 30
train: {epochs: 120, average: {count: 15}}
