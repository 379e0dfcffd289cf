base: shared/small.yaml
description: Phone CTC first, then an RNN classifier on the frozen small CNN-TDNN
model:
  encoder: {name: cnn_tdnn, output_size: 128}
  freeze_encoder: true
  rnn: {layers: 2, size: 32}
  pooling: mean
  batch_norm: false
train: {epochs: 15, batch_seconds: 48, average: {count: 3}}
pretrain:
  model: {freeze_encoder: false}
  loss: {class_weight: 0, phone_weight: 1.0}
  train: {epochs: 21, average: {count: 2}}
