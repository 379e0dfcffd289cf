base: small.yaml
description: A causal band-split restorer that also turns the phase
crops: {seconds: 4, per_epoch: 32000, for_dev: 500}
model: {tiers: [[24, 4], [6, 15], [3, 109]], size: 192, memory: 256, blocks: 6, phase: true}
pretrain: null
train:
  epochs: 60
  batch_items: 16
  optimizer: {learning_rate: 0.002}
