description: A small U2++ with pinyin heads, for a few hours of speech
task: recognition
frontend: {high_hz: 7600}  # where sherpa-onnx's filterbanks end
augment:
  time_stretch: 0.15
  tempo_jitter: 0.25
  frequency_warp: 0.12
  formant_jitter: 0.03
  contrast: 0.2
  equalizer_db: 4
  narrow_band: 0.08
  around_mean: true
  frequency_masks: {count: 2, width: 14}
  time_masks: {count: 6, width: 12}
model:
  encoder: {name: conformer, size: 128, feed_forward: 256, blocks: 6, subsampling_channels: 32, prefer_near: true, attention_dropout: 0}
  decoder: {feed_forward: 256, left_blocks: 2, right_blocks: 1}
  pinyin_heads:
    - {units: phones, after_block: 3, weight: 0.2}
    - {units: syllables, after_block: 6, weight: 0.3}
  share_sounds: true
loss: {ctc_weight: 0.6, guided_share: 0.5}
train:
  epochs: 30
  batch_seconds: 100
  optimizer: {kind: muon, learning_rate: 0.003, momentum: 0.95, weight_decay: 0.1, warmup_share: 0.02, final_share: 0.1}
  average: {count: 6}
search: {beam: 20}
