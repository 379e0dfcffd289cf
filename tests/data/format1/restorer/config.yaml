format_version: 1
task: restoration
description: A tiny causal restorer for the demo
train:
  seed: 0
  epochs: 3
  batch_seconds: 200.0
  batch_items: 6
  accumulate: 1
  precision: auto
  optimizer:
    kind: muon
    learning_rate: 0.02
    weight_decay: 0.02
    momentum: 0.9
    clip_norm: 1.0
    schedule: cosine
    warmup_share: 0.01
    warmup_steps: null
    final_share: 0.02
    halve_from_epoch: 5
  validate_every: 1
  average:
    count: 1
    by: last
  init_from: null
pretrain: null
crops:
  seconds: 1.0
  per_epoch: 240
  for_dev: 8
  simulated_share: 0.3
  narrow_share: 0.4
  speed_change: 0.15
  level_steps: 0.08
degradation:
  shares:
    chain: 0.74
    coded: 0.09
    processed: 0.09
    untouched: 0.08
  reverb: 0.5
  clipping: 0.25
  clipping_level:
  - 0.06
  - 0.9
  band_limit: 0.5
  band_rates:
  - 4000
  - 8000
  - 16000
  - 24000
  - 32000
  noise: 0.9
  snr_db:
  - -5.0
  - 20.0
  codecs:
    mp3:
    - 8
    - 16
    - 24
    - 32
    - 48
    - 64
    - 96
    - 128
    opus:
    - 8
    - 12
    - 16
    aac:
    - 8
    - 12
    - 16
  variety: true
  noise_corpus: null
  rir_corpus: null
model:
  tiers:
  - - 16
    - 6
  - - 5
    - 18
  - - 3
    - 109
  size: 24
  blocks: 1
  memory: 24
  phase: false
loss:
  magnitude: 0.7
  complex: 0.3
  lost_speech: 0.0
  perceptual: 0.3
adversary: null
