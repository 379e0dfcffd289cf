# After the winner (Ren, Yang and Xu, Interspeech 2019). The structure follows the paper's abstract; the sizes are ours.
base: shared/full_size.yaml
description: Phone CTC first, then an RNN classifier on the frozen ResNet
model:
  encoder: {name: resnet, blocks: [2, 2, 1, 1], strides: [[1, 1], [2, 2], [2, 2], [2, 1]], output_size: 512}
  freeze_encoder: true
  rnn: {layers: 2, size: 256}
  pooling: mean
  dropout: 0.2
loss: {label_smoothing: 0.1}
train: {epochs: 15}
pretrain:
  model: {freeze_encoder: false, phone_rnn: {layers: 2, size: 256}}
  loss: {class_weight: 0, phone_weight: 1.0}
  train: {epochs: 30}
