base: small.yaml
description: A Conv-TasNet that is small enough to learn on a CPU
mixtures: {per_epoch: 1100, paired_share: 0}
mixing: {fewer_sources: 0}
model: {name: conv_tasnet, filters: 256, window: 128, size: 64, hidden: 128, repeats: 2, dilations: 7, past_only: false}
train: {batch_items: 2}
