base: shared/full_size.yaml
description: ResNet34 with attentive pooling and an angular margin
augment: {crop_seconds: 3.0}
model:
  encoder: {name: resnet}
  pooling: attentive
  embedding_size: 256
  margin: 0.2
