base: whisper.yaml
description: A linear classifier on a Whisper encoder whose last layer is tuned
model:
  encoder: {source: small, layers: 7, tuned_layers: 1}
train: {epochs: 4, batch_items: null, batch_seconds: 100}
