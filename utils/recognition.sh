# shellcheck shell=bash disable=SC2154  # the variables are the recipe's options
# What the recognition recipes share, in place of recipe.sh: their options, and all but stage 0 and the corpus's rules.

extra_corpus=()  # AISHELL-1, a table or a Kaldi directory: more speech to train on; may be repeated
lm_text=()       # more text for the n-gram model, a sentence a line; may be repeated
arpa=""          # an n-gram model over characters or words, in place of training one
search=()        # such as attention_rescoring+lm+chunk16, or `all`; may be repeated; by default the best on dev
hotwords=""      # a file of phrases that the search is to favour, one a line
model=""         # train nothing, and decode the corpus with this model folder, ours or WeNet's
whisper=""       # train nothing, and decode with an untuned Whisper, for comparison: a size such as small, or a folder
# shellcheck source=utils/recipe.sh
. "$(dirname "${BASH_SOURCE[0]}")/recipe.sh"

# Checks these options against each other, and opens an experiment that is named after them.
open_recognition() {
  local path
  input_paths extra_corpus lm_text arpa hotwords
  [ -z "$arpa" ] || [ ${#lm_text[@]} = 0 ] || die "--arpa is a finished n-gram model, so it does not go with --lm-text"
  for path in "${extra_corpus[@]}"; do corpus_name+=+$(basename "${path%/index.tsv}"); done
  if [ -n "$whisper" ]; then
    [[ -z $model$train_config$init_from${set[*]}${search[*]}${lm_text[*]}$arpa$hotwords ]] ||
      die "--whisper decodes with Whisper as it is, and takes no options of training or searching"
    [[ $whisper =~ ^(tiny|base|small|medium|large)$ || ! -d $whisper ]] || input_paths whisper
    tag_suffix+=_whisper_$(basename "$whisper")
  fi
  open_with_models
  [[ -z $whisper || ! -e $exp/model && ! -e $exp/config.yaml ]] ||
    die "$exp holds a model, whose results would be lost. Choose another --tag."
  [[ -z ${search[*]}${lm_text[*]}$arpa$hotwords || -e $exp/model ]] ||
    python3 -Pm leitai.bin.check_searches "${search[@]/#/--search=}" "${lm_text[@]/#/--lm-text=}" --arpa "$arpa" \
      --hotwords "$hotwords" --encoding "$encoding"
}

# each OPTION VALUE...: sets $repeated to the option before each value. A step knows its inputs as words of their own.
each() {
  local value
  repeated=()
  for value in "${@:2}"; do repeated+=("$1" "$value"); done
}

# prepare_text LAYOUT [OPTION]...: checks the corpus, and runs stage 1.
prepare_text() {
  layouts "$1,local.aishell"
  each --extra-corpus "${extra_corpus[@]}"
  step 0 corpus python3 -Pm leitai.bin.check_corpus "${layout[@]}" "$corpus" "$data/corpus.json"
  step 1 prepare steps/prepare.sh "${jobs[@]}" --task recognition ${model:+--training false} "${layout[@]}" \
    "${reading[@]}" "${@:2}" "${repeated[@]}" "$corpus" "$data/manifests"
}

# Stages 2 to 4.
make_recognizer() {
  local network=$exp/network
  [ -z "$whisper" ] || return 0
  if [ -z "$model" ]; then
    configure "$data/manifests" leitai.bin.configure_recognition
    step 2 features steps/make_features.sh "${jobs[@]}" "$features.yaml" "$data/manifests" "$features"
    step 2 tokens python3 -Pm leitai.bin.make_tokens "$config" "$data/manifests" "$features" "$exp/tokens"
    step 3 train --in-place steps/train.sh "${training[@]}" "$config" "$exp/tokens" "$features" "$exp/checkpoints"
    step 4 export steps/finalize.sh --cmd "$cpu_cmd" "$exp/tokens" "$features" "$exp/checkpoints" "$network"
  elif [ -f "$model/model.json" ]; then
    network=$model
  else
    step 4 import python3 -Pm leitai.bin.import_wenet "$model" "$data/manifests" "$network"
  fi
  each --lm-text "${lm_text[@]}"
  step 4 tune steps/tune_recognizer.sh --cmd "$cpu_cmd" --train-config "$config" --arpa "$arpa" "${repeated[@]}" \
    --encoding "$encoding" "$network" "$data/manifests" "$exp/model"
}

# decode_and_score LAYOUT: stages 5 to 7.
decode_and_score() {
  if [ -n "$whisper" ]; then
    # Each job holds a Whisper of its own, and a large one takes 6 GB.
    step 5 decode steps/in_jobs.sh --cmd "$cpu_cmd --num-threads $(((nj + 1) / 2))" --nj "$((nj < 2 ? nj : 2))" -- \
      leitai.bin.recognize_with_whisper "$whisper" "$data/manifests" "$exp/decode"
  else
    step 5 decode steps/recognize.sh "${jobs[@]}" "${search[@]/#/--search=}" --hotwords "$hotwords" \
      --encoding "$encoding" "$exp/model" "$data/manifests" "$exp/decode"
  fi
  step 6 score python3 -Pm leitai.bin.score_text "$data/manifests" "$exp/decode" "$exp/results.json"
  report "$1" "$data/manifests" "$exp/decode"
  step 7 submit python3 -Pm leitai.bin.submit_text "$data/manifests" "$exp/decode" "$exp/submission.txt"
}
