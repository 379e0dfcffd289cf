base: conf/recognition/small_zipformer.yaml
