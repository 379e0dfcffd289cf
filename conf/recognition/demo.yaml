description: A tiny U2++ for the demo
task: recognition
frontend: {num_bins: 40, high_hz: 7600}
augment: {time_stretch: 0.1, frequency_warp: 0.1, around_mean: true, equalizer_db: 2, narrow_band: 0.15}
model:
  encoder: {name: conformer, size: 48, heads: 2, feed_forward: 96, blocks: 2, subsampling_channels: 12, prefer_near: true, dropout: 0, attention_dropout: 0}
  decoder: {heads: 2, feed_forward: 48, left_blocks: 1, right_blocks: 1, dropout: 0}
loss: {ctc_weight: 0.7}
train:
  epochs: 14
  batch_seconds: 24
  precision: fp32
  optimizer: {kind: muon, learning_rate: 0.012, momentum: 0.9}
  validate_every: 7
search: {lm_order: 3, lm_weight: [0.5, 0.2], length_bonus: 1, ctc_weight: [0.5, 4]}
