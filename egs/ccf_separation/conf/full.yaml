base: small.yaml
description: A band-split separator for one or two microphones, under 5 MB
mixtures: {per_epoch: 24000, for_dev: 300}
mixing: {seconds: 10, instrument_speed: 0.2}
model: {tiers: [[24, 4], [6, 16], [3, 107]], size: 96, memory: 48, blocks: 7, direction_blocks: 2}
train:
  epochs: 60
  batch_items: 12
  optimizer: {learning_rate: 0.002}
