# The challenge forbids outside data, so stage 7 refuses this system there. docs/pretrained.md has the method.
description: A linear classifier on a frozen Whisper encoder
task: classification
model:
  encoder: {name: whisper, source: medium, layers: 12}
  pooling: statistics
  dropout: 0.3
loss: {label_smoothing: 0.1, speaker_prior: 0.7}
train:
  epochs: 8
  batch_items: 32
  optimizer: {learning_rate: 0.001, weight_decay: 0.1}
  validate_every: 4
