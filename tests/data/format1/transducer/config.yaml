format_version: 1
task: recognition
description: ''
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
    eden_steps: 7500.0
    eden_epochs: 3.5
    pretrained_share: 0.03
  validate_every: 10
  average:
    count: 1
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
  adversarial:
    probability: 0.0
    step: 0.1
  stutter:
    probability: 0.0
    rates:
    - 5.3
    - 9.5
    - 18.6
    shares:
    - 7202.0
    - 2737.0
    - 3882.0
    - 16972.0
    - 6860.0
model:
  encoder:
    name: e_branchformer
    size: 16
    heads: 2
    blocks: 1
    kernel: 5
    causal: false
    subsampling_channels: 8
    prefer_near: false
    dropout: 0.1
    attention_dropout: 0.1
    gating: 32
    feed_forward: 16
  decoder:
    heads: 1
    feed_forward: 8
    left_blocks: 0
    right_blocks: 0
    dropout: 0.1
  transducer:
    size: 8
  pinyin_heads:
  - units: phones
    after_block: 1
    weight: 0.1
  share_sounds: true
text:
  pieces: 500
  most_characters: null
loss:
  ctc_weight: 0.2
  reverse_weight: 0.3
  label_smoothing: 0.1
  chunked_share: 0.5
  guided_share: 0.5
  stutter_weight: 0.0
  severity_repeats: null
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
