base: conf/recognition/small_zipformer_eden.yaml
