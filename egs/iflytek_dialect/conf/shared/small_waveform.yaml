# How the small systems train that hear the waveform, where the augmentations of filterbanks cannot act.
task: classification
frontend: {num_bins: 40}
augment:
  speeds: [0.8, 0.85, 0.9, 0.95, 1.0, 1.05, 1.1, 1.15, 1.2]
  crop_seconds: 1.52
model: {normalize: root, dropout: 0.1, pooling: mean, batch_norm: false}
loss: {label_smoothing: 0.1, speaker_prior: 0.7}
train:
  epochs: 60
  batch_seconds: 64
  optimizer: {kind: muon, learning_rate: 0.003, momentum: 0.95, weight_decay: 0.05, schedule: constant, warmup_share: 0.05}
  validate_every: 2
  average: {count: 15}
