format_version: 1
task: speech_activity
description: ''
frontend:
  sample_rate: 16000
  channel: mix
  vad: false
  vad_range_db: 30.0
  crop_seconds: null
  num_bins: 12
  frame_length_ms: 25
  frame_shift_ms: 10
  window: povey
  spectrum: power
  low_hz: 20.0
  high_hz: null
augment:
  speeds: []
  gain_db: 0.0
  noise:
    probability: 0.0
    snr_db:
    - 5.0
    - 25.0
    corpus: null
  reverb:
    probability: 0.0
    rt60:
    - 0.1
    - 0.6
    corpus: null
  crop_seconds: null
  longest_seconds: 30.0
  time_stretch: 0.0
  tempo_jitter: 0.0
  frequency_warp: 0.0
  formant_jitter: 0.0
  contrast: 0.0
  equalizer_db: 0.0
  frequency_masks:
    count: 0
    width: 10
  time_masks:
    count: 0
    width: 10
  mixup: 0.0
train:
  seed: 0
  epochs: 6
  batch_seconds: 24.0
  batch_items: null
  accumulate: 1
  precision: auto
  optimizer:
    kind: adamw
    learning_rate: 0.02
    weight_decay: 0.0
    momentum: 0.9
    clip_norm: 5.0
    schedule: cosine
    warmup_share: 0.1
    final_share: 0.01
    halve_from_epoch: 5
  validate_every: 1
  average:
    count: 1
    by: last
  init_from: null
pretrain: null
model:
  encoder:
    name: tdnn
    channels: 8
    output_size: 8
    stride: 4
  normalize: mean
  rnn:
    layers: 0
    size: 256
loss:
  edge_weight: 1.0
  speechless_share: 0.0
