#!/usr/bin/env bash
# Stuttering event detection for the StutteringSpeech challenge (Track I) on AS-70, on SEP-28k, or on your own clips.
#
# Usage: bash egs/as70_sed/run.sh [options]
set -euo pipefail

split=""        # AS-70's speaker split: challenge (the default) or paper; their scores do not compare
simulate=false  # the corpus is fluent: add stutter to its dev and test speech, at each severity
aligner=""      # a recogniser that finds the syllables for --simulate; by default they come from the signal
model=""        # train nothing, and label the corpus with this model folder
# shellcheck source=utils/recipe.sh
. "${LEITAI_TREE:-$(dirname "${BASH_SOURCE[0]}")/../..}/utils/recipe.sh"
. "$LEITAI_ROOT/local/as70/recipe.sh"
open_with_models
layouts local.as70.clips,local.sep28k
manifests=$data/manifests

make_corpus
step 0 corpus python3 -Pm leitai.bin.check_corpus "${layout[@]}" "$corpus" "$data/corpus.json"
step 1 prepare steps/prepare.sh "${jobs[@]}" --task detection ${model:+--training false} "${layout[@]}" "${reading[@]}" \
  --split "$split" --text-rules local.as70.markup "$corpus" "$manifests"

if [ -z "$model" ]; then
  configure "$manifests" leitai.bin.configure_detection
  step 2 features steps/make_features.sh "${jobs[@]}" "$features.yaml" "$manifests" "$features"
  step 3 train --in-place steps/train.sh "${training[@]}" "$config" "$manifests" "$features" "$exp/checkpoints"
  step 4 finalize steps/finalize.sh --cmd "$cpu_cmd" "$manifests" "$features" "$exp/checkpoints" "$exp/model"
fi

step 5 decode steps/in_jobs.sh "${jobs[@]}" -- leitai.bin.detect "${model:-$exp/model}" "$manifests" "$exp/decode"
step 6 score python3 -Pm leitai.bin.score_events "$manifests" "$exp/decode" "$exp/results.json"
report as70 "$manifests" "$exp/decode" "${model:-$exp/model}"
step 7 submit python3 -Pm leitai.bin.submit_events "$manifests" "$exp/decode" "$exp/sed_hyps.txt"
