# The published baseline's size, loss and schedule. Its blocks are a Transformer's; these are Conformer blocks.
base: u2pp.yaml
description: An encoder and decoder of the RAMC baseline's size
model:
  encoder: {size: 512, heads: 8, kernel: 15, causal: false}
  decoder: {heads: 8, left_blocks: 6, right_blocks: 0}
loss: {ctc_weight: 0.3, chunked_share: 0}
train:
  epochs: 120
  optimizer: {warmup_steps: 25000}
  average: {count: 5, by: last}
