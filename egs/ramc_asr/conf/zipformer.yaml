base: conf/recognition/zipformer.yaml
