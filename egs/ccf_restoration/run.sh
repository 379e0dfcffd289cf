#!/usr/bin/env bash
# Speech restoration for CCF AATC 2025 Track 1, or trained on your own clean speech.
#
# Usage: bash egs/ccf_restoration/run.sh [options]
set -euo pipefail

extra_corpus=()  # more clean speech, or more pairs; may be repeated
noise=""         # MUSAN, or a folder or table of noises; by default noise is generated
rir=""           # RIRS_NOISES, or a folder or table of room responses; by default rooms are generated
pairs=250        # how many dev pairs and test pairs to make, where the corpus does not fix them
whisper=""       # for WAcc: a size, a folder or none; by default large for the release, and otherwise none
model=""         # train nothing, and restore the corpus with this model folder
# shellcheck source=utils/recipe.sh
. "${LEITAI_TREE:-$(dirname "${BASH_SOURCE[0]}")/../..}/utils/recipe.sh"

input_paths extra_corpus noise rir
[[ $whisper =~ ^(none|tiny|base|small|medium|large|)$ ]] || {
  [ -d "$whisper" ] || die "--whisper $whisper: expected tiny, base, small, medium, large, a model's folder, or none"
  input_paths whisper
}
more_speech=()
for path in "${extra_corpus[@]}"; do
  corpus_name+=+$(basename "${path%/index.tsv}")
  more_speech+=(--extra-corpus "$path")
done
open_with_models
if [ -z "$whisper" ]; then
  whisper=none
  $demo || [[ ! -d $corpus/train_v1 && ${corpus##*/} != train_v1* ]] || whisper=large
fi
[ "$whisper" = none ] || bash "$LEITAI_ROOT/utils/setup.sh" --extra transformers
without_pesq=() # an option of the scoring steps, so that they rerun once it is there
bash "$LEITAI_ROOT/utils/setup.sh" --extra pesq 2>/dev/null || without_pesq=(--without-pesq)
[ ${#without_pesq[@]} = 0 ] || echo "warning: pesq, which needs a C compiler, is not installed, so PESQ is left out." >&2
layouts local.ccf_restoration.layout,leitai.data.audio_folder
manifests=$data/manifests held_out=$data/pairs_$(checksum "$noise $rir $pairs")

! $demo || step 0 demo python3 -Pm local.ccf_restoration.demo "$corpus"
step 0 corpus python3 -Pm leitai.bin.check_corpus "${layout[@]}" "$corpus" "$data/corpus.json"

list_sounds
step 1 prepare steps/prepare.sh "${jobs[@]}" --task restoration ${model:+--training false} "${layout[@]}" \
  "${reading[@]}" "${more_speech[@]}" "$corpus" "$manifests"
step 1 pairs python3 -Pm leitai.bin.make_pairs "${sounds[@]}" --count "$pairs" "$manifests" "$held_out"

if [ -z "$model" ]; then
  configure "$manifests" leitai.bin.configure_with_sounds --section degradation "${sounds[@]}"
  if reaches 3 && [ -n "$(sed -n '/^ *listener:/{/ none$/!p}' "$config")" ]; then
    bash "$LEITAI_ROOT/utils/setup.sh" --extra transformers
  fi
  step 2 audio steps/in_jobs.sh "${jobs[@]}" -- leitai.bin.store_audio "$manifests" "$features"
  step 3 train --in-place steps/train.sh "${training[@]}" "$config" "$manifests" "$features" "$exp/checkpoints"
  step 4 finalize steps/finalize.sh --cmd "$cpu_cmd" "$manifests" "$features" "$exp/checkpoints" "$exp/model"
  model=$exp/model
fi

step 5 restore steps/in_jobs.sh "${jobs[@]}" -- leitai.bin.restore "$model" "$held_out" "$exp/restored"
# A large Whisper takes 6 GB, so only one job loads it.
[[ $whisper =~ ^(none|tiny|base)$ ]] || jobs=(--cmd "$cpu_cmd" --nj 1)
judging=(steps/in_jobs.sh "${jobs[@]}" -- leitai.bin.judge_restoration --whisper "$whisper" "${without_pesq[@]}")
inputs=${held_out}_scores_$(checksum "$whisper${without_pesq[*]}")
step 6 "score inputs" "${judging[@]}" "$held_out" "$inputs"
step 6 "score outputs" "${judging[@]}" --restored "$exp/restored" --inputs "$inputs" "$held_out" "$exp/scores"
step 6 results python3 -Pm leitai.bin.score_restoration "$model" "$held_out" "$inputs" "$exp/scores" "$exp/results.json"
report ccf "$held_out" "$exp/restored" "$inputs" "$exp/scores"
step 7 submit python3 -Pm local.ccf_restoration.submission "$model" "$held_out" "$exp/restored" "$exp/results.json" "$exp/submission"
