description: The challenge's Conv-TasNet baseline
task: separation
mixtures: {per_epoch: 60000, for_dev: 300}
mixing: {stem_share: 0.2, speech_speed: 0.05, instrument_speed: 0.05}
model: {name: conv_tasnet}
train:
  seed: 1234
  epochs: 200
  batch_items: 2
  batch_seconds: 20
  precision: fp32
  optimizer: {learning_rate: 0.00015, schedule: cosine, warmup_share: 0, clip_norm: 5}
  average: {by: dev_loss}
