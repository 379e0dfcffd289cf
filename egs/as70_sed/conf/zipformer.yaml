# The runner-up's outline, reconstructed: its sizes and its augmentation's settings are not published.
base: augmented.yaml
description: A Zipformer detector, trained with simulated stutter
augment: {stutter: {probability: 0.3}}
model:
  encoder: {name: zipformer, layers: [1, 1, 2, 2, 2, 1], sizes: [192, 256, 256, 256, 256, 256], feed_forward: [512, 768, 768, 768, 768, 768]}
  pooling: peak
train:
  epochs: 40
  optimizer: {kind: scaled_adam, learning_rate: 0.03, schedule: eden, warmup_steps: 500, eden_steps: 2500, clip_norm: null}
