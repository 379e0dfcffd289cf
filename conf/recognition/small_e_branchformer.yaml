base: small_conformer.yaml
description: A small E-Branchformer
model:
  encoder: {name: e_branchformer, size: 128, heads: 4, feed_forward: 224, gating: 384, blocks: 5, kernel: 15, causal: false, subsampling_channels: 32, prefer_near: true, attention_dropout: 0}
  pinyin_heads:
    - {units: phones, after_block: 3, weight: 0.2}
    - {units: syllables, after_block: 5, weight: 0.3}
train: {epochs: 10}
