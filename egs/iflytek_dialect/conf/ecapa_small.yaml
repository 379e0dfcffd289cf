base: shared/small.yaml
description: A small ECAPA-TDNN with attentive pooling and an angular margin
augment: {crop_seconds: 2.0, mixup: 0.5}
model:
  encoder: {name: ecapa, channels: 64, output_size: 128, res2_scale: 4, bottleneck: 16, stride: 2}
  pooling: attentive
  embedding_size: 64
  margin: 0.1
  scale: 10
train: {epochs: 64, average: {count: 10}}
