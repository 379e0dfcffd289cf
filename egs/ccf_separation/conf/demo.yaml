base: small.yaml
description: A tiny separator for the demo
mixtures: {per_epoch: 240, for_dev: 3}
mixing: {seconds: 1.5, instrument_speed: 0.1}
model: {tiers: [[8, 6], [1, 209]], size: 24, memory: 12, blocks: 1}
train: {epochs: 2, optimizer: {learning_rate: 0.02}}
