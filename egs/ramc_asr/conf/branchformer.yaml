base: conf/recognition/branchformer.yaml
