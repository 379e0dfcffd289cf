# Training needs k2. Decoding does not.
base: zipformer.yaml
description: A Zipformer transducer
model:
  transducer: {size: 512}
loss: {ctc_weight: 0.2}
