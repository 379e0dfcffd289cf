# What the systems share: the speech detector, and the settings that are tried on dev.
task: speaker
frontend: {num_bins: 80, high_hz: 7600}
detector:
  description: A small CNN-TDNN for speech and segment edges
  frontend: {num_bins: 40}
  augment:
    noise: {probability: 0.3, snr_db: [5, 30]}
    frequency_warp: 0.1
    contrast: 0.2
  model:
    encoder:
      name: cnn_tdnn
      filters: [8, 16]
      strides: [[2, 2], [2, 1]]
      channels: 64
      dilations: [1, 2, 4, 8, 1]
      output_size: 64
  loss: {speechless_share: 0.1}
  train:
    epochs: 12
    batch_seconds: 128
    optimizer: {kind: muon, learning_rate: 0.005, momentum: 0.95, weight_decay: 0.05, warmup_share: 0.05}
    validate_every: 2
diarizer:
  methods: [short_phrase, vbx, ahc, spectral, fusion]
  settings:
    speech_threshold: [0.5, 0.3, 0.15]
    shortest_pause: [0.1, 0, 0.3]
    window: [1.44, 0.96, 0.64, 0.48]
    threshold_bias: [-0.015, -0.3, -0.2, -0.1, 0.1]
    acoustic_scale: [0.3, 0.05, 0.1, 0.2, 0.5]
    speaker_regularization: [17, 1, 2, 4, 8, 32, 64]
    loop_probability: [0.9, 0.35, 0.65, 0.99]
    neighbour_share: [0.2, 0.1, 0.3, 0.4]
    switch_penalty: [0.25, 0, 0.5, 1, 2]
    edge_weight: [0.25, 0.03, 0.06, 0.12, 0.5]
    adaptation: [0.25, 0, 0.1, 0.5]
    long_scale_weight: [1, 0.25, 0.5, 2]
    shortest_turn: [0.15, 0, 0.25, 0.35]
    bridged_pause: [0.1, 0, 0.25, 0.5]
