base: shared/small.yaml
description: A small x-vector TDNN with statistics pooling
augment: {crop_seconds: 1.0, mixup: 0.2}
model:
  encoder: {name: tdnn, channels: 128, output_size: 256, stride: 2}
  pooling: statistics
  embedding_size: 128
train: {epochs: 60, average: {count: 10}}
