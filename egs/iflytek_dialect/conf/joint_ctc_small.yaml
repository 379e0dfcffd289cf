base: shared/small.yaml
description: A small CNN-TDNN with a joint phone-CTC head
model:
  encoder: {name: cnn_tdnn}
  pooling: mean
  batch_norm: false
loss: {phone_weight: 0.5}
train: {epochs: 48, validate_every: 2, average: {count: 14}}
