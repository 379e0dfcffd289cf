# The published system, to be trained with --speaker-corpus for VoxCeleb and CN-Celeb, --noise and --rir.
base: shared/full_size.yaml
description: The baseline's ResNet101 and VBx, untuned
frontend: {num_bins: 64}
augment: {longest_seconds: 6.0, crop_seconds: 4.0, speeds: [], noise: {snr_db: [5, 15]}}
model:
  normalize: mean
  encoder: {name: resnet, bottleneck: true, blocks: [3, 4, 23, 3]}
  batch_norm: false
loss: {margin_kind: additive, margin_start_share: 0.25, margin_warmup_share: 1, short_seconds: []}
train:
  epochs: 3
  batch_items: 36
  optimizer:
    kind: sgd
    learning_rate: 0.03
    weight_decay: 0.0001
    schedule: exponential
    final_share: 0.005
    warmup_share: 0
  average: {count: 1}
backend: {window_seconds: 30}
diarizer:
  methods: [vbx]
  settings:
    speech_threshold: 0.5
    shortest_pause: 0.03
    padding: 0.2
    window: 1.44
    threshold_bias: -0.015
    acoustic_scale: 0.3
    speaker_regularization: 17
    loop_probability: 0.99
    shortest_turn: 0
    bridged_pause: 0
