# Without --train-config, the first rule that fits chooses the system. `most_hours` is of training data.
rules:
  - {demo: true, config: demo.yaml}
  - {most_hours: 1, config: cnn_tdnn.yaml}
  - {config: ecapa.yaml}
