base: shared/full_size.yaml
description: ECAPA-TDNN that also learns from short windows
model:
  encoder: {name: ecapa}
  pooling: attentive
  embedding_size: 192
