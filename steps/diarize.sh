#!/usr/bin/env bash
# Diarizes dev and test on the CPU, from the model folder alone. Each split gets an RTTM for each method.
#
# Usage: steps/diarize.sh [options] MODEL DIALOGUES ANSWERS
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../path.sh"

cmd=run.py   # the launcher
nj=1         # parallel jobs
speakers=""  # a count, a range or free; by default, as the model was tuned
. "$LEITAI_ROOT/utils/parse_options.sh"
[ $# = 3 ] || usage

$cmd JOB=1:"$nj" "$(dirname "$3")/log/diarize.JOB.log" \
  python3 -Pm leitai.bin.diarize --job JOB --jobs "$nj" --speakers "$speakers" "$@"
python3 -Pm leitai.bin.merge_rttms --speakers "$speakers" "$@"
