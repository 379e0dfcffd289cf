base: conf/recognition/small_conformer.yaml
