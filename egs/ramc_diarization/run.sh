#!/usr/bin/env bash
# Speaker diarization for the ISCSLP 2022 short-phrase challenge on MagicData-RAMC, or for your own recordings.
#
# Usage: bash egs/ramc_diarization/run.sh [options]
set -euo pipefail

download=false            # fetch RAMC (15 GB) into --corpus, unless it is there
download_url=""           # fetch it from this mirror or archive file, and not from OpenSLR
speaker_corpus=()         # VoxCeleb, CN-Celeb or a table: more voices to train on; may be repeated
noise=""                  # MUSAN, or a folder or table of noises; by default noise is generated
rir=""                    # RIRS_NOISES, or a folder or table of room responses; by default rooms are generated
simulation=""             # how single voices become dialogues; by default conf/shared/simulation.yaml
embedding_model=""        # a WeSpeaker or 3D-Speaker ONNX file, in place of training a speaker network
speakers=""               # in each recording: a count such as 2, a range such as 2-5, or by default free
reference=""              # of RAMC: dropped (the default), baseline or overlap
model=""                  # train nothing, and decode the corpus with this model folder
fuse=()                   # TAG: train nothing, and let this experiment vote with others; repeat it for each
allow_outside_data=false  # make a RAMC submission even of a model that the challenge's rules forbid
# shellcheck source=utils/recipe.sh
. "${LEITAI_TREE:-$(dirname "${BASH_SOURCE[0]}")/../..}/utils/recipe.sh"
. "$LEITAI_ROOT/local/ramc/open_experiment.sh"

layouts local.ramc.layout,local.celebrities,leitai.dialogues.folder
prepare=(steps/prepare.sh "${jobs[@]}" --task diarization ${model:+--training false} "${layout[@]}")

! $demo || step 0 demo python3 -Pm local.ramc.demo "$recipe_dir/conf/shared/simulation.yaml" "$corpus"
if $download && [ -z "$(ls -A "$corpus" 2>/dev/null)" ]; then
  step 0 download python3 -Pm local.ramc.download --source "$download_url" "$corpus"
fi
step 0 corpus python3 -Pm leitai.bin.check_corpus "${layout[@]}" "$corpus" "$data/corpus.json"

# Single voices train the speaker network. Dialogues, simulated if the corpus has none, serve for all else.
list_sounds
more_voices=()
for path in "${speaker_corpus[@]}"; do more_voices+=(--extra-corpus "$path"); done
step 1 prepare "${prepare[@]}" "${reading[@]}" "${more_voices[@]}" "$corpus" "$data/manifests"
voices=$data/manifests/utterances talks=$data/manifests
if [ ! -d "$talks/dialogues" ]; then
  simulated=$data/simulated_$(checksum "$noise $rir $simulation") talks=$simulated/manifests
  step 1 simulate python3 -Pm leitai.bin.simulate_dialogues "${sounds[@]}" \
    "${simulation:-$recipe_dir/conf/shared/simulation.yaml}" "$voices" "$simulated/corpus"
  step 1 "prepare dialogues" "${prepare[@]}" "$simulated/corpus" "$talks"
fi

trials=()
if [ ${#fuse[@]} != 0 ]; then
  mapfile -t members < <(experiments "${fuse[@]}")
  step 4 fuse python3 -Pm leitai.bin.fuse_diarizers "${members[@]/%//model}" "$exp/model"
elif [ -z "$model" ]; then
  configure "$voices" leitai.bin.configure_diarization "${sounds[@]}" ${speakers:+--speakers "$speakers"} \
    --reference "$reference" --dialogues "$talks/dialogues"
  networks=(detector)
  [ -n "$embedding_model" ] || networks+=(embedding)
  declare -A items=([detector]=$talks/chunks [embedding]=$voices)
  declare -A stored=([detector]=${features#*$'\n'} [embedding]=${features%$'\n'*})
  for n in "${networks[@]}"; do
    step 2 "$n features" steps/make_features.sh "${jobs[@]}" "${stored[$n]}.yaml" "${items[$n]}" "${stored[$n]}"
  done
  for n in "${networks[@]}"; do
    step 3 "train $n" --in-place steps/train.sh "${training[@]}" \
      "$exp/$n/config.yaml" "${items[$n]}" "${stored[$n]}" "$exp/$n/checkpoints"
  done
  for n in "${networks[@]}"; do
    step 4 "finalize $n" steps/finalize.sh --cmd "$cpu_cmd" \
      "${items[$n]}" "${stored[$n]}" "$exp/$n/checkpoints" "$exp/$n/model"
  done
  [ -z "$embedding_model" ] ||
    step 4 import python3 -Pm leitai.bin.import_embedding "$embedding_model" "$exp/embedding/model"

  backend=$exp/backend
  step 4 embed steps/embed.sh "${jobs[@]}" --backend-config "$backend/config.yaml" \
    "$exp/embedding/model" "$voices" "$backend/embeddings"
  step 4 plda python3 -Pm leitai.bin.train_backend \
    "$backend/config.yaml" "$backend/embeddings" "$backend/plda.safetensors"
  step 4 tune steps/tune_diarizer.sh "${jobs[@]}" --speakers "$speakers" --reference "$reference" "$exp/diarizer.yaml" \
    "$exp/embedding/model" "$exp/detector/model" "$backend/plda.safetensors" "$talks/dialogues" "$exp/model"
  trials=(--trials "$exp/trials")
  step 5 "embed trials" steps/embed.sh "${jobs[@]}" "$exp/model/embedding" "$voices" "$exp/trials"
fi

step 5 decode steps/diarize.sh "${jobs[@]}" --speakers "$speakers" "${model:-$exp/model}" "$talks/dialogues" "$exp/decode"
step 6 score python3 -Pm leitai.bin.score_turns --reference "$reference" "${trials[@]}" \
  "$talks/dialogues" "$exp/decode" "$exp/results.json"
report ramc "$talks/dialogues" "$exp/decode"
step 7 submit python3 -Pm local.ramc.submission --allow-outside-data "$allow_outside_data" \
  "$talks/dialogues" "$exp/decode" "$exp/submission.rttm"
