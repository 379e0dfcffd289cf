base: mel_vgg.yaml
description: An EnvNet front end under ResNet34, with between-class learning
frontend: {num_bins: 64}
model:
  front: {name: envnet}
  encoder: {name: resnet}
