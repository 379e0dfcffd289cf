base: small.yaml
description: A tiny detector for the demo
augment: {stutter: {probability: 0.2}, frequency_warp: 0.1, contrast: 0.1}
model:
  encoder: {size: 32, feed_forward: 32, blocks: 1, subsampling_channels: 8, dropout: 0}
  rnn: {layers: 0}
train:
  epochs: 16
  batch_seconds: 24
  precision: fp32
  optimizer: {learning_rate: 0.006}
