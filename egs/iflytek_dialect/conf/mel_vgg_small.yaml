base: shared/small_waveform.yaml
description: A mel layer under a small VGG
model:
  front: {name: mel}
  encoder: {name: vgg, layers: [1, 1, 2], channels: [8, 24, 48], pools: [[2, 2], [2, 2], [10, 1]], output_size: 128}
