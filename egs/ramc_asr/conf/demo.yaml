base: conf/recognition/demo.yaml
