# For tens of hours without a GPU: a wider network, and fewer epochs.
base: cnn_tdnn.yaml
description: A CNN-TDNN trained with mixup
augment: {mixup: 0.2}
model:
  encoder: {filters: [32, 64, 64], channels: 256, dilations: [1, 2, 3], output_size: 512}
  pooling: statistics
  batch_norm: true
train: {epochs: 30, batch_seconds: 128, validate_every: 1, average: {count: 10}}
