base: small_conformer.yaml
description: A small Zipformer
model:
  encoder:
    name: zipformer
    strides: [1, 2, 4, 2]
    layers: [1, 1, 2, 1]
    sizes: [64, 128, 128, 128]
    feed_forward: [128, 240, 240, 240]
    heads: [2, 4, 4, 4]
    kernels: [15, 15, 15, 15]
    query_size: 16
    subsampling_channels: 16
    prefer_near: true
    branch_scale: 0.5
  pinyin_heads:
    - {units: phones, after_block: 2, weight: 0.2}
    - {units: syllables, after_block: 4, weight: 0.3}
train: {epochs: 8}
