base: conf/recognition/u2pp.yaml
