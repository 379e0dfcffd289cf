# How the small systems train: about an hour of audio, and minutes on a CPU. Stored features keep the steps cheap.
task: classification
frontend: {num_bins: 40}
augment:
  time_stretch: 0.15
  tempo_jitter: 0.4
  frequency_warp: 0.15
  formant_jitter: 0.08
  contrast: 0.3
  frequency_masks: {count: 2, width: 8}
  time_masks: {count: 2, width: 15}
model: {normalize: root, dropout: 0.1}
loss: {label_smoothing: 0.1, speaker_prior: 0.7}
train:
  batch_seconds: 64
  # On little data, averaging many epochs at a constant rate generalises better than annealing (Izmailov et al., 2018).
  optimizer:
    kind: muon
    learning_rate: 0.003
    momentum: 0.95
    weight_decay: 0.05
    schedule: constant
    warmup_share: 0.05
  validate_every: 4
  average: {count: 8}
