# How a corpus of single voices becomes dialogues.
turns: # as measured on RAMC's test reference; the ends of the gaps' lists are ours
  quantiles: [0, 0.05, 0.25, 0.5, 0.75, 0.95, 1]
  segment_seconds: [0.14, 0.44, 1.01, 2.06, 3.92, 6.86, 12.85]
  pause_seconds: [0, 0.05, 0.28, 0.49, 0.80, 1.87, 3]
  change_seconds: [0.002, 0.002, 0.003, 0.14, 0.56, 1.73, 3]
  change_share: 0.45
  short_turn_share: 0.277
hours: {train: 3, dev: 1, test: 1}
most_repeats: 5
longest_seconds: 300
rt60: [0.1, 0.6]
snr_db: [15, 30]
seed: 0
