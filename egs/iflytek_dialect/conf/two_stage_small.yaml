base: shared/small.yaml
description: Phone CTC first, then an RNN classifier on the frozen small CNN-TDNN
model:
  encoder: {name: cnn_tdnn, output_size: 128}
  freeze_encoder: true
  rnn: {layers: 2, size: 32}
  pooling: mean
  batch_norm: false
train: {epochs: 20, validate_every: 2, average: {count: 5}}
pretrain:
  model: {freeze_encoder: false}
  loss: {class_weight: 0, phone_weight: 1.0}
  train: {epochs: 20, average: {count: 3}}
