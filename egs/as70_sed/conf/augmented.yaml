# The organisers name the two ingredients and give no settings, so this is a reconstruction.
base: baseline.yaml
description: The baseline with speed perturbation and balancing
augment: {speeds: [0.9, 1.0, 1.1]}
loss: {most_repeats: 3}
