base: conf/recognition/small_branchformer.yaml
