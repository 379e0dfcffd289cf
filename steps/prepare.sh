#!/usr/bin/env bash
# Checks a corpus and writes its lhotse manifests. Prints the counts found beside those expected.
#
# Usage: steps/prepare.sh [options] CORPUS MANIFESTS
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../path.sh"

cmd=run.py                # the launcher
nj=1                      # files checked at a time
layout=""                 # the modules that read the recipe's official corpora, with commas between them
label=label               # the column to learn
diarization=false         # prepare conversations and single voices, not labelled utterances
speaker_corpus=()         # for diarization: more voices to train on
training=true             # for diarization: false if the corpus is only decoded
encoding=utf-8            # of the corpus's text files
pcm_format=s16le,16000,1  # ENCODING,RATE,CHANNELS of .pcm and .raw files
allow_commands=false      # run the commands in a wav.scp
demo=false                # mark the data as synthetic
. "$LEITAI_ROOT/utils/parse_options.sh"
[ $# = 2 ] || usage

task=(leitai.bin.prepare --label "$label")
! $diarization || task=(leitai.bin.prepare_diarization --training "$training" "${speaker_corpus[@]/#/--speaker-corpus=}")

$cmd --show --num-threads "$nj" "$(dirname "$2")/log/prepare.log" \
  python3 -Pm "${task[@]}" --threads "$nj" --layout "$layout" --encoding "$encoding" \
  --pcm-format "$pcm_format" --allow-commands "$allow_commands" --demo "$demo" "$1" "$2"
