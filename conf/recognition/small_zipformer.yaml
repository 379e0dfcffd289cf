base: small_conformer.yaml
description: A small Zipformer
model:
  encoder:
    name: zipformer
    strides: [1, 2, 4, 2]
    layers: [1, 1, 2, 1]
    sizes: [64, 128, 128, 128]
    feed_forward: [128, 256, 256, 256]
    heads: [1, 2, 4, 2]
    kernels: [15, 15, 15, 15]
    query_size: 16
    subsampling_channels: 16
  pinyin_heads:
    - {units: phones, after_block: 2, weight: 0.2}
    - {units: syllables, after_block: 4, weight: 0.3}
train:
  epochs: 9
  optimizer: {kind: scaled_adam, learning_rate: 0.03, momentum: 0.9, schedule: eden, warmup_share: 0.1, eden_steps: 500, eden_epochs: 3.5}
