# A partner for cnn_tdnn.yaml in a fusion: finer bins, and two-dimensional convolutions only.
base: cnn_tdnn.yaml
description: A small CNN on finer bins, trained with mixup on short crops
frontend: {num_bins: 56}
augment: {frequency_warp: 0.2, time_stretch: 0.2, frequency_masks: {width: 11}}
model:
  encoder: {filters: [16, 32, 48, 64], strides: [[2, 2], [2, 2], [2, 1], [2, 1]], dilations: []}
train: {seed: 1, epochs: 170, average: {count: 20}}
