base: shared/full_size.yaml
description: The x-vector TDNN that also learns from short windows
model:
  encoder: {name: tdnn}
