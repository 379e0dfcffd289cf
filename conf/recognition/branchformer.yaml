# The sizes are the encoder's defaults: 48,384,667 parameters at 4,233 units. WeNet counts 48,409,339, since each of
# its blocks also holds the 1,028 weights of another way to merge the branches, which this system does not use.
base: u2pp.yaml
description: U2++ with 24 Branchformer blocks
model:
  encoder: {name: branchformer}
