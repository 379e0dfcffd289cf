base: shared/full_size.yaml
description: An E-Branchformer with attentive pooling
augment: {crop_seconds: 4.0}
model:
  encoder: {name: e_branchformer, blocks: 8, causal: false}
  pooling: attentive
  embedding_size: 256
