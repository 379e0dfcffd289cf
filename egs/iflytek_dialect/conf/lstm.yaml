# The organisers' baseline. Averaging before the two linear layers equals averaging their frame logits.
description: The official LSTM baseline
task: classification
frontend: {num_bins: 40, frame_length_ms: 20, window: hamming, spectrum: magnitude, low_hz: 0}
model:
  encoder: {name: lstm, size: 128}
  pooling: mean
  batch_norm: false
  embedding_size: 30
train:
  epochs: 10
  batch_items: 64
  precision: fp32
  optimizer:
    kind: sgd
    learning_rate: 0.1
    momentum: 0.9
    clip_norm: null
    schedule: halving
    halve_from_epoch: 5
    warmup_share: 0
