base: small_zipformer.yaml
description: A small Zipformer, trained with ScaledAdam and Eden
model:
  encoder: {branch_scale: 0.1}
train:
  optimizer: {kind: scaled_adam, learning_rate: 0.03, momentum: 0.9, schedule: eden, warmup_share: 0.1, eden_steps: 500}
