#!/usr/bin/env bash
# Dialect identification for the 2018 iFLYTEK challenge, or a classifier for any column of your own table.
#
# Usage: bash egs/iflytek_dialect/run.sh [options]
set -euo pipefail

label=label               # the column to learn, such as gender
cross_validate=false      # train once for each value of the `fold` column, and pool the scores
fuse=()                   # TAG: instead of training, fuse this experiment with others; repeat it for each
allow_outside_data=false  # make a submission even of a model that the challenge's rules forbid
# shellcheck source=utils/recipe.sh
. "${LEITAI_TREE:-$(dirname "${BASH_SOURCE[0]}")/../..}/utils/recipe.sh"

[ "$label" = label ] || corpus_name+=_$label
[ ${#fuse[@]} = 0 ] || tag_suffix+=_fusion
! $cross_validate || tag_suffix+=_cv
open_experiment
layouts local.iflytek.layout

! $demo || step 0 demo python3 -Pm local.iflytek.demo "$corpus"
step 0 corpus python3 -Pm leitai.bin.check_corpus "${layout[@]}" "$corpus" "$data/corpus.json"
step 1 prepare steps/prepare.sh "${jobs[@]}" "${layout[@]}" "${reading[@]}" --label "$label" "$corpus" "$data/manifests"

folds=("")
if $cross_validate; then
  step 1 folds python3 -Pm leitai.bin.make_folds "$data/manifests" "$data/folds"
  ! reaches 1 || mapfile -t folds <"$data/folds/folds.txt"
fi

if [ ${#fuse[@]} = 0 ]; then
  configure "$data/manifests"
  step 2 features steps/make_features.sh "${jobs[@]}" "$features.yaml" "$data/manifests" "$features"
fi

decoded=()
for fold in "${folds[@]}"; do
  manifests=$data/manifests dir=$exp${fold:+/$fold}
  [ -z "$fold" ] || manifests=$data/folds/$fold
  if [ ${#fuse[@]} = 0 ]; then
    step 3 "train $fold" --in-place steps/train.sh "${training[@]}" "$config" "$manifests" "$features" "$dir/checkpoints"
    step 4 "finalize $fold" steps/finalize.sh --cmd "$cpu_cmd" "$manifests" "$features" "$dir/checkpoints" "$dir/model"
  else
    mapfile -t members < <(experiments "${fuse[@]}")
    step 4 "fuse $fold" python3 -Pm leitai.bin.fuse "$manifests" "${members[@]/%/${fold:+/$fold}/model}" "$dir/model"
  fi
  step 5 "decode $fold" steps/classify.sh "${jobs[@]}" ${fold:+--splits test} "$dir/model" "$manifests" "$dir/decode"
  decoded+=("$manifests" "$dir/decode")
done

step 6 score python3 -Pm leitai.bin.score_classes "${decoded[@]}" "$exp/results.json"
report iflytek "${decoded[@]}"

# Cross-validation leaves no single model to submit. The rules ask for the accuracy on the training set too.
if ! $cross_validate; then
  step 7 "decode train" steps/classify.sh "${jobs[@]}" --splits train "$exp/model" "$manifests" "$exp/decode_train"
  step 7 submit python3 -Pm local.iflytek.submission --allow-outside-data "$allow_outside_data" \
    "$manifests" "$exp/model" "$exp/decode_train" "$exp/results.json" "$exp/submission"
fi
