# What the encoders are compared in. Each has 1.7 million parameters, hears whole utterances, and trains for as long.
base: small.yaml
description: A small Conformer
model:
  encoder: {causal: false, kernel: 15}
loss: {chunked_share: 0}
train: {epochs: 11, average: {count: 2}}
