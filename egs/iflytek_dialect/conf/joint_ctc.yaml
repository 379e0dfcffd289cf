# The sixth-placed entry's idea. Time is reduced 4 times, not 8, so that fast speech keeps a frame for every phone.
base: shared/full_size.yaml
description: A ResNet with a joint phone-CTC head
model:
  encoder: {name: resnet, strides: [[1, 1], [2, 2], [2, 2], [2, 1]], output_size: 512}
  pooling: attentive
  embedding_size: 256
loss: {phone_weight: 1.0, label_smoothing: 0.1}
