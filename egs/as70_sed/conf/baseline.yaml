# 9,746,437 parameters. Unlike the original, it keeps padding out of the pooling, and its thresholds are tuned on dev.
description: The challenge's Conformer baseline
task: stutter_detection
augment:
  longest_seconds: 40.96
  frequency_masks: {count: 2, width: 10}
  time_masks: {count: 2, width: 50}
model:
  encoder: {name: conformer, blocks: 3, kernel: 15, causal: false, convolution_norm: batch, attention_dropout: 0}
train:
  seed: 777
  epochs: 100
  batch_seconds: 150
  optimizer: {learning_rate: 0.001, schedule: inverse_sqrt, warmup_steps: 1000}
  average: {count: 5, by: dev_loss}
