base: small.yaml
description: The small detector with a Branchformer
model:
  encoder: {name: branchformer, size: 64, heads: 2, gating: 360, blocks: 2, kernel: 15, causal: false, subsampling_channels: 16, prefer_near: true, attention_dropout: 0}
