#!/usr/bin/env bash
# Makes the model folder from the trained parts, with each method's settings tuned on dev.
#
# Usage: steps/tune_diarizer.sh [options] CONFIG SPEAKER_MODEL DETECTOR BACKEND DIALOGUES MODEL
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../path.sh"

cmd=run.py    # the launcher
nj=1          # recordings at a time
speakers=""   # a count, a range, or by default free
reference=""  # the version of the reference to tune for
. "$LEITAI_ROOT/utils/parse_options.sh"
[ $# = 6 ] || usage

# Each recording has a thread, so NumPy should start none of its own.
$cmd --show --num-threads "$nj" "$(dirname "$6")/log/tune.log" env OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 \
  python3 -Pm leitai.bin.tune_diarizer --threads "$nj" --speakers "$speakers" --reference "$reference" "$@"
