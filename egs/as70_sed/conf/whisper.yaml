# Results carry the mark of a pretrained model. docs/pretrained.md has the method.
description: A small detector on a frozen Whisper encoder
task: stutter_detection
model:
  encoder: {name: whisper, source: small, size: 64, dropout: 0.3}
  rnn: {layers: 1, size: 32}
  pooling: peak
  dropout: 0.2
train:
  epochs: 6
  batch_seconds: 96
  optimizer: {learning_rate: 0.001, weight_decay: 0.1, schedule: constant}
  average: {count: 3}
