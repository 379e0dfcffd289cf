base: shared/full_size.yaml
description: An x-vector TDNN with statistics pooling
augment: {crop_seconds: 3.0}
model:
  encoder: {name: tdnn}
  pooling: statistics
  embedding_size: 512
loss: {label_smoothing: 0.1}
