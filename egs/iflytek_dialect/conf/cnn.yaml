base: cnn_tdnn.yaml
description: A small CNN pooled over frequency, trained with mixup on short crops
augment: {crop_seconds: 1.52}
model:
  encoder:
    filters: [16, 32, 32, 64, 64]
    strides: [[2, 2], [1, 1], [2, 1], [2, 2], [1, 1]]
    pool_frequency: true
    dilations: [1]
train: {seed: 1}
