base: u2pp.yaml
description: U2++ with simulated stutter, more of the severe speakers, and a detection loss
augment:
  stutter: {probability: 0.3}
loss:
  severity_repeats: {moderate: 2, severe: 3}
  stutter_weight: 5
