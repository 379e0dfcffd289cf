description: A small Conformer-BiLSTM with a recurrence map, trained with simulated stutter
task: stutter_detection
frontend: {num_bins: 40}
augment:
  stutter: {probability: 0.5, rates: [10, 20], shares: [1, 1, 1, 1, 1]}
  time_stretch: 0.15
  tempo_jitter: 0.15
  frequency_warp: 0.2
  formant_jitter: 0.05
  contrast: 0.3
  frequency_masks: {count: 2, width: 6}
model:
  normalize: root
  encoder: {name: conformer, size: 64, heads: 2, feed_forward: 128, blocks: 2, kernel: 15, causal: false, subsampling_channels: 16, prefer_near: true, attention_dropout: 0}
  recurrence_channels: 16
  rnn: {layers: 1, size: 32}
  pooling: peak
  dropout: 0.1
train:
  epochs: 16
  batch_seconds: 96
  optimizer: {kind: muon, learning_rate: 0.003, momentum: 0.9, weight_decay: 0.1, schedule: constant, warmup_share: 0.05}
  validate_every: 2
  average: {count: 4}
