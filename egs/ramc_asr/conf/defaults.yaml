# Without --train-config, the first rule that fits chooses the system. `most_hours` is of training data.
rules:
  - {init_from: true, config: fine_tune.yaml}
  - {demo: true, config: demo.yaml}
  - {most_hours: 10, config: small.yaml}
  - {gpu: true, config: u2pp.yaml}
  - {config: small.yaml}
