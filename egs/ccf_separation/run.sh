#!/usr/bin/env bash
# Four-source separation for CCF AATC 2025 Track 2, or trained on your own speech and instruments.
#
# Usage: bash egs/ccf_separation/run.sh [options]
set -euo pipefail

extra_corpus=()  # more speech, or more mixtures; may be repeated
instruments=()   # MUSIC, or a folder, table or list of solo recordings; may be repeated
noise=""         # MUSAN, or a folder or table of noises; by default noise is generated
rir=""           # RIRS_NOISES, or a folder or table of room responses; by default rooms are simulated
mixtures=""      # how many test mixtures to simulate, for one microphone and for two; by default 200
classical=false  # train nothing, and separate by multichannel NMF
model=""         # train nothing, and separate the corpus with this model folder
# shellcheck source=utils/recipe.sh
. "${LEITAI_TREE:-$(dirname "${BASH_SOURCE[0]}")/../..}/utils/recipe.sh"

input_paths extra_corpus instruments noise rir
[[ $mixtures =~ ^[0-9]*$ ]] || die "--mixtures $mixtures: expected a whole number"
[ -n "$mixtures" ] || mixtures=$($demo && echo 4 || echo 200)
if $classical; then
  [ -z "$model$train_config$init_from${set[*]}" ] || die "--classical takes no --model, --train-config, --set or --init-from"
  tag_suffix=_classical
fi
for path in "${extra_corpus[@]}" "${instruments[@]}"; do corpus_name+=+$(basename "${path%/index.tsv}"); done
! $classical || corpus_name+=_decoded
open_with_models
! $classical || [ ! -e "$exp/config.yaml" ] || die "$exp holds a trained model, which would be lost. Choose another --tag."
layouts local.ccf_separation.layout,local.ccf_separation.source_lists,local.aishell,leitai.data.audio_folder
manifests=$data/manifests audio=$data/audio held_out=$data/mixtures_$(checksum "$noise $rir $mixtures")
sources=()
if $classical || [ -n "$model" ]; then sources+=(--training false); fi
for path in "${extra_corpus[@]}"; do sources+=(--extra-corpus "$path"); done
for path in "${instruments[@]}"; do sources+=(--instruments "$path"); done

! $demo || step 0 demo python3 -Pm local.ccf_separation.demo "$corpus"
step 0 corpus python3 -Pm leitai.bin.check_corpus "${layout[@]}" "$corpus" "$data/corpus.json"

list_sounds
step 1 prepare steps/prepare.sh "${jobs[@]}" --task separation "${layout[@]}" \
  "${reading[@]}" "${sources[@]}" "$corpus" "$manifests"
step 2 audio steps/in_jobs.sh "${jobs[@]}" -- leitai.bin.store_audio --splits train,dev,test "$manifests" "$audio"
step 2 mixtures python3 -Pm leitai.bin.make_mixtures "${sounds[@]}" --count "$mixtures" "$manifests" "$audio" "$held_out"

if $classical; then
  step 4 finalize python3 -Pm leitai.bin.classical_separator "$exp/model"
elif [ -z "$model" ]; then
  configure "$manifests" leitai.bin.configure_with_sounds --section mixing "${sounds[@]}"
  step 3 train --in-place steps/train.sh "${training[@]}" "$config" "$manifests" "$audio" "$exp/checkpoints"
  step 4 finalize steps/finalize.sh --cmd "$cpu_cmd" "$manifests" "$audio" "$exp/checkpoints" "$exp/model"
fi
model=${model:-$exp/model}

step 5 separate steps/in_jobs.sh "${jobs[@]}" -- leitai.bin.separate "$model" "$held_out" "$exp/separated"
step 6 score steps/in_jobs.sh "${jobs[@]}" -- leitai.bin.judge_separation "$held_out" "$exp/separated" "$exp/scores"
step 6 results python3 -Pm leitai.bin.score_separation "$model" "$held_out" "$exp/scores" "$exp/results.json"
report ccf "$held_out" "$exp/separated" "$exp/scores"
step 7 submit python3 -Pm local.ccf_separation.submission "$model" "$held_out" "$exp/separated" "$exp/results.json" "$exp/submission"
