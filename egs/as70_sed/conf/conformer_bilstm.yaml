# The winner's outline, reconstructed. It began from a recogniser's encoder: add --init-from.
base: augmented.yaml
description: A Conformer-BiLSTM with five heads
model:
  encoder: {blocks: 12}
  rnn: {layers: 2, size: 256}
  head_size: 128
  dropout: 0.1
loss: {focus: 2}
train:
  epochs: 40
  optimizer: {learning_rate: 0.0005}
