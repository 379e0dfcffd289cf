# For a few hours of speech. With so few speakers a network soon overfits, and three small ones do better than a large one.
base: shared/parts.yaml
description: A small ResNet, TDNN and CNN-TDNN side by side
augment:
  longest_seconds: 2.0
  crop_seconds: 1.6
  speeds: [0.8, 0.86, 0.93, 1.0, 1.07, 1.15, 1.23]
  reverb: {probability: 0.6}
  noise: {probability: 0.7, snr_db: [5, 28]}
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
    encoder: {name: tdnn, channels: 192, output_size: 384, stride: 4}
    embedding_size: 128
    margin: 0.2
  - normalize: root
    encoder: {name: cnn_tdnn, strides: [[2, 2], [2, 2], [2, 1]], channels: 192, dilations: [1, 1], output_size: 384}
    embedding_size: 128
    margin: 0.2
loss: {short_seconds: [0.32]}
backend: {copies: 2}
train:
  epochs: 14
  batch_seconds: 102.4
  optimizer: {kind: muon, learning_rate: 0.004, momentum: 0.95, weight_decay: 0.05, warmup_share: 0.05}
  validate_every: 2
