base: conf/recognition/zipformer_transducer.yaml
