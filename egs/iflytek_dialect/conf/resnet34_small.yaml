base: shared/small.yaml
description: A narrow ResNet34 with attentive pooling and an angular margin
augment: {crop_seconds: 2.0, mixup: 0.5}
model:
  encoder: {name: resnet, channels: [8, 16, 24, 32], stem_stride: [2, 2], strides: [[1, 1], [2, 2], [2, 1], [2, 2]]}
  pooling: attentive
  embedding_size: 64
  margin: 0.1
  scale: 10
train: {epochs: 40, validate_every: 2, average: {count: 10}}
