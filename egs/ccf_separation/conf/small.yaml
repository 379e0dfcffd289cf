description: A small band-split separator for one or two microphones
task: separation
mixtures: {per_epoch: 1440, for_dev: 24, paired_share: 0.33}
mixing:
  seconds: 8
  measured_share: 0.3
  stem_share: 0.2
  fewer_sources: 0.06
  speech_speed: 0.1
  instrument_speed: 0.7
  variety: true
model: {name: band_split, size: 64, memory: 32, blocks: 4}
train:
  epochs: 12
  batch_items: 3
  batch_seconds: 60
  optimizer: {kind: muon, learning_rate: 0.005, momentum: 0.9, weight_decay: 0.03, warmup_share: 0.01, final_share: 0.02, clip_norm: 1}
