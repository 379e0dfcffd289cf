format_version: 1
task: classification
description: ''
train:
  seed: 0
  epochs: 8
  batch_seconds: 6.0
  batch_items: null
  accumulate: 1
  precision: auto
  optimizer:
    kind: adamw
    learning_rate: 0.01
    weight_decay: 0.0
    momentum: 0.9
    clip_norm: 5.0
    schedule: cosine
    warmup_share: 0.1
    warmup_steps: null
    final_share: 0.01
    halve_from_epoch: 5
    eden_steps: 7500.0
    eden_epochs: 3.5
    pretrained_share: 0.03
  validate_every: 2
  average:
    count: 2
    by: last
  init_from: null
compute:
  pass_seconds: null
  cpu_processes: 1
pretrain: null
frontend:
  sample_rate: 16000
  channel: mix
  vad: false
  vad_range_db: 30.0
  crop_seconds: null
  num_bins: 24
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
  around_mean: false
  substitutions:
    count: 0
    width: 10
  narrow_band: 0.0
  mixup: 0.0
  adversarial:
    probability: 0.0
    step: 0.1
  between_class: 0.0
model:
  encoder:
    name: zipformer
    strides:
    - 2
    layers:
    - 1
    sizes:
    - 8
    feed_forward:
    - 8
    heads:
    - 1
    kernels:
    - 3
    query_size: 4
    value_size: 4
    subsampling_channels: 8
    prefer_near: true
    dropout: 0.1
  normalize: mean
  rnn:
    layers: 0
    size: 256
  freeze_encoder: false
  phone_rnn:
    layers: 0
    size: 256
  pooling: statistics
  batch_norm: true
  dropout: 0.1
  embedding_size: null
  margin: null
  scale: 30.0
  front:
    name: envnet
    filters: 4
    kernels:
    - 32
    - 4
    strides:
    - 8
    - 4
loss:
  class_weight: 1.0
  phone_weight: 0.0
  label_smoothing: 0.0
  margin_warmup_share: 0.3
  speaker_prior: 0.0
