base: small.yaml
description: The small detector with a Zipformer
model:
  encoder: {name: zipformer, strides: [2, 4], layers: [1, 1], sizes: [48, 64], feed_forward: [72, 92], heads: [2, 2], kernels: [15, 15], query_size: 16, subsampling_channels: 16}
train:
  epochs: 14
  optimizer: {kind: scaled_adam, learning_rate: 0.03, schedule: eden, warmup_share: 0.1, eden_steps: 500}
