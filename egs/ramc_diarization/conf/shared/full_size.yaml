# How the full-size systems train and are tuned: a hundred hours or more, on a GPU.
base: parts.yaml
augment:
  longest_seconds: 3.0
  crop_seconds: 2.0
  speeds: [0.9, 1.0, 1.1]
  reverb: {probability: 0.4}
  noise: {probability: 0.5}
model: {normalize: level, embedding_size: 256, margin: 0.2, scale: 32}
loss: {short_seconds: [0.32]}
train:
  epochs: 20
  batch_seconds: 512
  optimizer: {learning_rate: 0.002, weight_decay: 0.05, warmup_share: 0.05}
  average: {count: 3}
detector:
  model: {encoder: {filters: [16, 32], channels: 128, dilations: [1, 2, 4, 8, 16, 1], output_size: 128}}
  train: {epochs: 4, batch_seconds: 512, validate_every: 1}
diarizer:
  methods: [short_phrase, vbx, spectral]
