# How the full-size systems train. Noise and rooms are generated, since the rules allow no outside data.
task: classification
frontend: {num_bins: 80}
augment:
  speeds: [0.9, 1.0, 1.1]
  noise: {probability: 0.4}
  reverb: {probability: 0.3}
  frequency_warp: 0.05
  frequency_masks: {count: 2, width: 10}
  time_masks: {count: 2, width: 20}
train:
  epochs: 30
  batch_seconds: 384
  optimizer: {learning_rate: 0.001, weight_decay: 0.05}
  average: {count: 5}
