base: conf/recognition/small_e_branchformer.yaml
