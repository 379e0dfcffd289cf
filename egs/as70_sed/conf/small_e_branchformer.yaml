base: small.yaml
description: The small detector with an E-Branchformer
model:
  encoder: {name: e_branchformer, size: 64, heads: 2, feed_forward: 88, gating: 128, blocks: 2, kernel: 15, causal: false, subsampling_channels: 16, prefer_near: true, attention_dropout: 0}
