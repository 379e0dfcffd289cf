base: shared/parts.yaml
description: A tiny TDNN for the demo
augment: {crop_seconds: 1.0, frequency_masks: {count: 1}}
model:
  normalize: level
  encoder: {name: cnn_tdnn, filters: [8, 8], strides: [[2, 2], [2, 2]], channels: 64, dilations: [1], output_size: 96}
  embedding_size: 32
  margin: 0.2
loss: {short_seconds: [0.32]}
train:
  epochs: 10
  batch_seconds: 32
  optimizer: {kind: muon, learning_rate: 0.005, weight_decay: 0.05}
  validate_every: 5
detector:
  model: {encoder: {channels: 32, output_size: 32}}
  loss: {speechless_share: 0.2}
  train: {epochs: 16, batch_seconds: 48, validate_every: 8}
diarizer:
  rounds: 1
  settings: {speech_threshold: 0.5, shortest_pause: 0.1, window: 1.44}
