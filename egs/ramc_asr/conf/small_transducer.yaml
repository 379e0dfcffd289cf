base: conf/recognition/small_transducer.yaml
