base: small.yaml
description: The small detector with a Zipformer
model:
  encoder: {name: zipformer, strides: [2, 4], layers: [1, 1], sizes: [48, 64], feed_forward: [72, 92], heads: [2, 2], kernels: [15, 15], query_size: 16, subsampling_channels: 16, prefer_near: true, branch_scale: 0.5}
train: {epochs: 14}
