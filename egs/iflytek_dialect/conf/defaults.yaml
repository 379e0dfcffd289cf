# Without --train-config, the first rule that fits chooses the system. `most_hours` is of training data.
rules:
  - {demo: true, config: demo.yaml}
  - {most_hours: 5, config: cnn.yaml}
  - {gpu: true, config: ecapa.yaml}
  - {config: cnn_tdnn_large.yaml}
