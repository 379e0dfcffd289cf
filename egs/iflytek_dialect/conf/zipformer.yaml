base: e_branchformer.yaml
description: A Zipformer with attentive pooling
model:
  encoder: {name: zipformer, layers: [1, 1, 2, 2, 2, 1], sizes: [192, 256, 256, 256, 256, 256], feed_forward: [512, 768, 768, 768, 768, 768]}
train:
  optimizer: {kind: scaled_adam, learning_rate: 0.03, schedule: eden, warmup_steps: 500, eden_steps: 2500, clip_norm: null}
