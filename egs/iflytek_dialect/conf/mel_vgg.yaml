base: shared/full_size.yaml
description: A mel layer under VGG11, with between-class learning
augment:
  crop_seconds: 3.0
  between_class: 1
  frequency_warp: 0
  frequency_masks: {count: 0}
  time_masks: {count: 0}
model:
  front: {name: mel}
  encoder: {name: vgg}
  dropout: 0.2
train: {epochs: 60}
