format_version: 1
task: stutter_detection
description: A tiny detector for the demo
frontend:
  sample_rate: 16000
  channel: mix
  vad: false
  vad_range_db: 30.0
  crop_seconds: null
  num_bins: 40
  frame_length_ms: 25
  frame_shift_ms: 10
  window: povey
  spectrum: power
  low_hz: 20.0
  high_hz: null
augment:
  speeds: []
  gain_db: 0.0
  dither: 0.0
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
  time_stretch: 0.15
  tempo_jitter: 0.15
  frequency_warp: 0.1
  formant_jitter: 0.05
  contrast: 0.1
  equalizer_db: 0.0
  frequency_masks:
    count: 2
    width: 6
  time_masks:
    count: 0
    width: 10
  around_mean: false
  substitutions:
    count: 0
    width: 10
  narrow_band: 0.0
  mixup: 0.0
  stutter:
    probability: 0.2
    rates:
    - 10.0
    - 20.0
    shares:
    - 1.0
    - 1.0
    - 1.0
    - 1.0
    - 1.0
train:
  seed: 0
  epochs: 16
  batch_seconds: 24.0
  batch_items: null
  accumulate: 1
  precision: fp32
  optimizer:
    kind: muon
    learning_rate: 0.006
    weight_decay: 0.1
    momentum: 0.9
    clip_norm: 5.0
    schedule: constant
    warmup_share: 0.05
    warmup_steps: null
    final_share: 0.01
    halve_from_epoch: 5
  validate_every: 2
  average:
    count: 4
    by: last
  init_from: null
pretrain: null
model:
  normalize: root
  encoder:
    name: conformer
    size: 32
    heads: 2
    feed_forward: 32
    blocks: 1
    kernel: 15
    causal: false
    convolution_norm: layer
    subsampling_channels: 8
    prefer_near: true
    dropout: 0.0
    attention_dropout: 0.0
  recurrence_channels: 16
  rnn:
    layers: 0
    size: 32
  head_size: null
  pooling: peak
  dropout: 0.1
loss:
  focus: 0.0
  contrastive_weight: 0.0
  most_repeats: 1
