# The published baseline's network, loss and schedule.
base: u2pp.yaml
description: The RAMC baseline, a Transformer
model:
  encoder: {name: transformer, size: 512, heads: 8, blocks: 12}
  decoder: {heads: 8, left_blocks: 6, right_blocks: 0}
loss: {ctc_weight: 0.3, chunked_share: 0}
train:
  epochs: 120
  optimizer: {warmup_steps: 25000}
  average: {count: 5, by: last}
