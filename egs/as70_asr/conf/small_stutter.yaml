base: small.yaml
description: A small U2++ trained with simulated stutter
augment:
  stutter: {probability: 0.5}
