# Without --train-config, the first rule that fits chooses the system. `most_hours` is of training data.
rules:
  - {demo: true, config: demo.yaml}
  - {init_from: true, most_hours: 10, config: small.yaml}
  - {most_hours: 10, config: small_e_branchformer.yaml}
  - {gpu: true, config: conformer_bilstm.yaml}
  - {init_from: true, config: small.yaml}
  - {config: small_e_branchformer.yaml}
