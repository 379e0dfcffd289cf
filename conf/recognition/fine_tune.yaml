# For --init-from, which also sets `model` and `frontend`. The rate and its warm-up are those of the AS-70 paper.
base: u2pp.yaml
description: A fine-tuned U2++
train:
  epochs: 10
  batch_seconds: 120
  optimizer: {learning_rate: 0.000025, schedule: constant, warmup_steps: 40}
  average: {count: 3}
