base: small_conformer.yaml
description: A small Branchformer
model:
  encoder: {name: branchformer, size: 128, gating: 736, blocks: 6, kernel: 15, causal: false, subsampling_channels: 32, prefer_near: true, attention_dropout: 0}
train: {epochs: 10}
