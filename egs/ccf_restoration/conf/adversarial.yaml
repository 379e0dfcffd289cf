base: full.yaml
description: The full restorer, then trained against a discriminator
pretrain:
  adversary: null
  train: {epochs: 50, optimizer: {learning_rate: 0.002}}
adversary: {}
train: {epochs: 10, optimizer: {learning_rate: 0.0005}}
