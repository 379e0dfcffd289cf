# Training needs k2. Decoding does not.
base: small_zipformer.yaml
description: A small Zipformer transducer
model:
  decoder: {left_blocks: 0}
  transducer: {size: 128}
train: {epochs: 4}
