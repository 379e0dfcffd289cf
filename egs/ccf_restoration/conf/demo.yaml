base: small.yaml
description: A tiny causal restorer for the demo
crops: {seconds: 1, per_epoch: 240, for_dev: 8}
model: {size: 24, memory: 24, blocks: 1}
loss: {listener: none}
pretrain: null
train: {epochs: 3, optimizer: {learning_rate: 0.02}}
