# The challenge's Track II baseline, which also trains on AISHELL-1: add --extra-corpus.
base: u2pp.yaml
description: The challenge's U2++ baseline
augment: {longest_seconds: 14.375, narrow_band: 0}
text: {most_characters: 59}
train:
  seed: 777
  epochs: 360
  batch_seconds: 576  # about its 8 x 16 utterances
  optimizer: {warmup_steps: 25000}
  average: {count: 30}
search: {default: attention_rescoring, ctc_weight: 0.3, reverse_weight: 0.5, lm_order: 0, longest_seconds: 60}
