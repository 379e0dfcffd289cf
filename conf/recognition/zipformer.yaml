base: u2pp.yaml
description: A Zipformer with CTC
model:
  encoder: {name: zipformer}
  decoder: {left_blocks: 0}
train:
  optimizer: {kind: scaled_adam, learning_rate: 0.045, schedule: eden, warmup_steps: 500, eden_epochs: 10, clip_norm: null}
