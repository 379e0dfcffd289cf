base: conf/recognition/fine_tune.yaml
