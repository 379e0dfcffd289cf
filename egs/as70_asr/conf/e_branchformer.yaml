base: conf/recognition/e_branchformer.yaml
