base: shared/small_waveform.yaml
description: An EnvNet front end under a small ResNet
model:
  front: {name: envnet, filters: 16, strides: [8, 4], kernels: [64, 8]}
  encoder: {name: resnet, blocks: [1, 1], channels: [16, 32], stem_stride: [2, 2], strides: [[1, 1], [2, 2]], output_size: 128}
