# Without --train-config, the first rule that fits chooses the system. `most_hours` is of single voices to train on.
rules:
  - {demo: true, config: demo.yaml}
  - {most_hours: 10, config: small.yaml}
  - {gpu: true, config: resnet34.yaml}
  - {config: cnn_tdnn.yaml}
