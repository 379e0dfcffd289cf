# For a few hours of speech. One network soon overfits so few speakers; several small ones err apart.
base: shared/parts.yaml
description: Four small networks side by side
augment:
  longest_seconds: 2.4
  crop_seconds: 2.0
  speeds: [0.85, 0.92, 1.0, 1.08, 1.16]
  reverb: {probability: 0.5}
  noise: {probability: 0.6, snr_db: [8, 30]}
  frequency_masks: {count: 1, width: 8}
model:
  normalize: level
  encoder:
    name: resnet
    blocks: [1, 1, 1]
    channels: [16, 32, 64]
    strides: [[1, 1], [2, 2], [2, 1]]
    stem_stride: [2, 2]
    output_size: 384
  embedding_size: 128
  margin: 0.2
companions:
  - normalize: level
    encoder: {name: tdnn, channels: 256, output_size: 384, stride: 4}
    embedding_size: 128
    margin: 0.2
  - normalize: level
    encoder:
      name: cnn_tdnn
      filters: [8, 16, 16]
      strides: [[1, 2], [2, 2], [2, 1]]
      channels: 192
      dilations: [1, 1]
      output_size: 384
    embedding_size: 128
    margin: 0.2
  - normalize: root
    encoder: {name: cnn_tdnn, strides: [[2, 2], [2, 2], [2, 1]], channels: 192, dilations: [1, 1], output_size: 384}
    embedding_size: 128
    margin: 0.2
loss: {short_seconds: [0.32]}
backend: {copies: 2}
train:
  epochs: 20
  batch_seconds: 128
  optimizer: {kind: muon, learning_rate: 0.004, momentum: 0.95, weight_decay: 0.05, warmup_share: 0.05}
  validate_every: 2
