# Without --train-config, the first rule that fits chooses the system.
rules:
  - {demo: true, config: demo.yaml}
  - {gpu: true, config: full.yaml}
  - {config: small.yaml}
