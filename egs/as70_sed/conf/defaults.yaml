# Without --train-config, the first rule that fits chooses the system. `most_hours` is of training data.
rules:
  - {demo: true, config: demo.yaml}
  - {most_hours: 10, config: small.yaml}
  - {gpu: true, config: conformer_bilstm.yaml}
  - {config: small.yaml}
