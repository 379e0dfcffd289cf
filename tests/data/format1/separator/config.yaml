format_version: 1
task: separation
description: A tiny separator for the demo
train:
  seed: 0
  epochs: 1
  batch_seconds: 60.0
  batch_items: 3
  accumulate: 1
  precision: auto
  optimizer:
    kind: muon
    learning_rate: 0.02
    weight_decay: 0.03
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
mixtures:
  per_epoch: 240
  for_dev: 3
  paired_share: 0.33
mixing:
  seconds: 1.5
  noise_corpus: null
  rir_corpus: null
  snr_db:
  - 30.0
  - 45.0
  measured_share: 0.3
  stem_share: 0.2
  fewer_sources: 0.06
  speech_speed: 0.1
  instrument_speed: 0.1
  variety: true
model:
  tiers:
  - - 4
    - 4
  - - 1
    - 113
  size: 8
  blocks: 1
  memory: 4
  name: band_split
  direction_blocks: 1
loss:
  paired: 0.5
  direction: 2.0
