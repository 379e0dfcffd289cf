base: shared/full_size.yaml
description: ResNet34 that also learns from short windows
model:
  encoder: {name: resnet}
