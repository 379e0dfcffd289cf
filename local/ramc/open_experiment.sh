# shellcheck shell=bash disable=SC2154  # the variables are the recipe's options
# Checks the diarization recipe's options against each other, and opens an experiment that is named after them.

input_paths speaker_corpus noise rir simulation embedding_model model
[ -z "$model" ] || [ ${#fuse[@]} = 0 ] || die "--model names a finished model, so it does not go with --fuse"
for path in "${speaker_corpus[@]}"; do corpus_name+=+$(basename "${path%/index.tsv}"); done
[ -z "$embedding_model" ] || tag_suffix+=_$(basename "$embedding_model" .onnx)
[ ${#fuse[@]} = 0 ] || tag_suffix+=_fusion
if [ -n "$model" ]; then
  [ ! -f "$model/model/model.json" ] || model=$model/model
  corpus_name+=_decoded tag_suffix+=_by_$(basename "${model%/model}")
fi
finished=$model${fuse[*]}
[ -z "$finished" ] || [ -z "$train_config$init_from$embedding_model${set[*]}" ] ||
  die "--model and --fuse train nothing, and take no --train-config, --set, --init-from or --embedding-model"
open_experiment
[[ -z $finished || ! -e $exp/config.yaml && ( -z $model || ! -e $exp/model ) ]] ||
  die "$exp holds another experiment, whose results would be lost. Choose another --tag."
