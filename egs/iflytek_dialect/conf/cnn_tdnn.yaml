description: A small CNN-TDNN trained with mixup on short crops
task: classification
frontend: {num_bins: 40}
augment:
  crop_seconds: 1.0
  time_stretch: 0.15
  frequency_warp: 0.15
  frequency_masks: {count: 2, width: 8}
  time_masks: {count: 2, width: 8}
  mixup: 0.5
model:
  encoder: {name: cnn_tdnn}
  pooling: mean
  batch_norm: false
  dropout: 0.1
loss: {label_smoothing: 0.1, speaker_prior: 1.0}
train:
  epochs: 120
  batch_seconds: 32
  optimizer: {learning_rate: 0.003, weight_decay: 0.05}
  validate_every: 10
  average: {count: 2}
