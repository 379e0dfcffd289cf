description: The challenge's baseline, a masked token generator over the Descript codec
task: token_restoration
crops: {seconds: 3.02, per_epoch: 64000, simulated_share: 0}
semantic: {}
train:
  epochs: 100
  batch_items: 32
  optimizer: {learning_rate: 0.0001, clip_norm: null, warmup_steps: 4000, final_share: 0.8}
