#!/usr/bin/env bash
# Checks a corpus and writes its lhotse manifests. Prints the counts found beside those expected.
#
# Usage: steps/prepare.sh [options] CORPUS MANIFESTS
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../path.sh"

cmd=run.py                # the launcher
nj=1                      # files checked at a time
layout=""                 # the modules that read the recipe's official corpora, with commas between them
reader=""                 # a Python file of the user's that comes before them
task=classification       # or diarization, recognition, detection, restoration or separation
label=label               # for classification: the column to learn
text_rules=""             # for recognition and detection: the module that reads the corpus's mark-up
split=""                  # for recognition and detection: which of the corpus's published splits
extra_corpus=()           # except for classification and detection: more speech
instruments=()            # for separation: solo recordings
training=true             # except for classification: false if the corpus is only decoded
encoding=utf-8            # of the corpus's text files
pcm_format=s16le,16000,1  # ENCODING,RATE,CHANNELS of .pcm and .raw files
allow_commands=false      # run the commands in a wav.scp
demo=false                # mark the data as synthetic
. "$LEITAI_ROOT/utils/parse_options.sh"
[ $# = 2 ] || usage

more=(--training "$training" "${extra_corpus[@]/#/--extra-corpus=}")
case $task in
  classification) program=(leitai.bin.prepare --label "$label") ;;
  diarization) program=(leitai.bin.prepare_diarization "${more[@]}") ;;
  recognition) program=(leitai.bin.prepare_recognition "${more[@]}" --text-rules "$text_rules" --split "$split") ;;
  detection) program=(leitai.bin.prepare_detection --training "$training" --text-rules "$text_rules" --split "$split") ;;
  restoration) program=(leitai.bin.prepare_restoration "${more[@]}") ;;
  separation) program=(leitai.bin.prepare_separation "${more[@]}" "${instruments[@]/#/--instruments=}") ;;
  *) die "--task $task: expected classification, diarization, recognition, detection, restoration or separation" ;;
esac

$cmd --show --num-threads "$nj" "$(dirname "$2")/log/prepare.log" \
  python3 -Pm "${program[@]}" --threads "$nj" --layout "${reader:+$reader,}$layout" --encoding "$encoding" \
  --pcm-format "$pcm_format" --allow-commands "$allow_commands" --demo "$demo" "$1" "$2"
