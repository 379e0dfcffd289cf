# The Track II winner's outline, reconstructed: its augmentations' settings are not published.
base: e_branchformer.yaml
description: An E-Branchformer with simulated stutter and adversarial augmentation
augment:
  stutter: {probability: 0.3}
  adversarial: {probability: 0.5}
