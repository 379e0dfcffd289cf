# A reconstruction, from summaries of the paper.
base: baseline.yaml
description: The baseline with fine-grained contrastive learning
loss: {contrastive_weight: 0.01}
