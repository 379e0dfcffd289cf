# The sizes are the encoder's defaults: 47,594,002 parameters at 4,233 units.
base: u2pp.yaml
description: An E-Branchformer with 17 blocks
model:
  encoder: {name: e_branchformer, causal: false}
  decoder: {left_blocks: 6, right_blocks: 0}
loss: {chunked_share: 0}
train:
  optimizer: {warmup_steps: 35000, weight_decay: 0.000001}
