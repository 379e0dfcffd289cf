base: conf/recognition/small.yaml
