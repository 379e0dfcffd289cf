description: A small causal band-split restorer
task: restoration
crops: {seconds: 2, per_epoch: 2400, for_dev: 96, speed_change: 0.15, level_steps: 0.08}
degradation:
  shares: {chain: 0.74, coded: 0.09, processed: 0.09, untouched: 0.08}
  variety: true
model: {size: 64, memory: 64, blocks: 3}
loss: {perceptual: 0.3, listener: tiny}
train:
  epochs: 4
  batch_items: 6
  optimizer: {kind: muon, learning_rate: 0.003, momentum: 0.9, weight_decay: 0.02, warmup_share: 0.01, final_share: 0.02, clip_norm: 1}
# The listener doubles the time of a step, so most steps go without it.
pretrain:
  crops: {per_epoch: 4800}
  loss: {listener: none, lost_speech: 3}
  train: {epochs: 15, optimizer: {learning_rate: 0.005}}
