base: shared/full_size.yaml
description: A CNN-TDNN, for a large corpus without a GPU
model:
  encoder:
    name: cnn_tdnn
    filters: [16, 32, 32]
    strides: [[2, 2], [2, 2], [2, 1]]
    channels: 256
    dilations: [1, 1]
    output_size: 512
train:
  epochs: 6
  batch_seconds: 256
  optimizer: {kind: muon, learning_rate: 0.003, momentum: 0.95}
detector: {train: {epochs: 2}}
