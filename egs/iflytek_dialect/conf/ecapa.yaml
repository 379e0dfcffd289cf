base: shared/full_size.yaml
description: ECAPA-TDNN with attentive pooling and an angular margin
augment: {crop_seconds: 3.0}
model:
  encoder: {name: ecapa}
  pooling: attentive
  embedding_size: 192
  margin: 0.2
