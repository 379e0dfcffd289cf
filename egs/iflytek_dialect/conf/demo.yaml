description: A tiny TDNN for the demo
task: classification
frontend: {num_bins: 40}
augment:
  crop_seconds: 1.5
  frequency_warp: 0.1
  time_stretch: 0.1
model:
  encoder: {name: tdnn, channels: 64, output_size: 128, stride: 2}
train:
  epochs: 30
  batch_seconds: 48
  optimizer: {learning_rate: 0.005, weight_decay: 0.05}
  validate_every: 5
