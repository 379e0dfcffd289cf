# The sizes are the defaults of `model`: 48,347,803 parameters at 4,233 units.
description: U2++ with 12 Conformer blocks
task: recognition
augment:
  speeds: [0.9, 1.0, 1.1]
  dither: 1.0
  frequency_masks: {count: 2, width: 10}
  time_masks: {count: 2, width: 50}
  substitutions: {count: 3, width: 30}
  narrow_band: 0.05
train:
  epochs: 100
  batch_seconds: 600
  optimizer: {learning_rate: 0.001, schedule: inverse_sqrt}
  average: {count: 10, by: dev_loss}
