base: shared/small.yaml
description: A small x-vector TDNN with statistics pooling
augment: {crop_seconds: 2.0, mixup: 0.5}
model:
  encoder: {name: tdnn, channels: 128, output_size: 256, stride: 2}
  pooling: statistics
  embedding_size: 128
train: {epochs: 80, average: {count: 12}}
