base: shared/small.yaml
description: A small CNN-TDNN trained with mixup on short crops
augment: {crop_seconds: 2.0, mixup: 0.5}
model:
  encoder: {name: cnn_tdnn}
  pooling: mean
  batch_norm: false
train: {epochs: 160, average: {count: 24}}
