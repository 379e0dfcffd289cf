format_version: 1
task: recognition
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
  time_stretch: 0.1
  tempo_jitter: 0.0
  frequency_warp: 0.0
  formant_jitter: 0.0
  contrast: 0.0
  equalizer_db: 0.0
  frequency_masks:
    count: 0
    width: 10
  time_masks:
    count: 1
    width: 2
  around_mean: false
  substitutions:
    count: 0
    width: 10
  narrow_band: 0.0
  mixup: 0.0
train:
  seed: 0
  epochs: 20
  batch_seconds: 8.0
  batch_items: null
  accumulate: 1
  precision: fp32
  optimizer:
    kind: adamw
    learning_rate: 0.02
    weight_decay: 0.0
    momentum: 0.9
    clip_norm: 5.0
    schedule: cosine
    warmup_share: 0.1
    warmup_steps: null
    final_share: 0.01
    halve_from_epoch: 5
  validate_every: 10
  average:
    count: 1
    by: last
  init_from: null
pretrain: null
model:
  encoder:
    name: conformer
    size: 16
    heads: 1
    feed_forward: 16
    blocks: 1
    kernel: 3
    causal: true
    convolution_norm: layer
    subsampling_channels: 8
    prefer_near: true
    dropout: 0.1
    attention_dropout: 0.1
  decoder:
    heads: 1
    feed_forward: 8
    left_blocks: 1
    right_blocks: 0
    dropout: 0.1
  pinyin_heads:
  - units: phones
    after_block: 1
    weight: 0.1
  share_sounds: true
text:
  pieces: 500
  most_characters: null
loss:
  ctc_weight: 0.8
  reverse_weight: 0.3
  label_smoothing: 0.1
  chunked_share: 0.5
  guided_share: 0.5
  ctc_backend: torch
search:
  default: null
  beam: 10
  ctc_weight:
  - 8.0
  reverse_weight:
  - 0.5
  lm_order: 2
  lm_weight:
  - 0.1
  length_bonus:
  - 0.0
  longest_seconds: null
