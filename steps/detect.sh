#!/usr/bin/env bash
# Labels the dev and test clips on the CPU, from the model folder alone.
#
# Usage: steps/detect.sh [options] MODEL MANIFESTS ANSWERS
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../path.sh"

cmd=run.py  # the launcher
nj=1        # parallel jobs
. "$LEITAI_ROOT/utils/parse_options.sh"
[ $# = 3 ] || usage

$cmd JOB=1:"$nj" "$(dirname "$3")/log/detect.JOB.log" python3 -Pm leitai.bin.detect --job JOB --jobs "$nj" "$@"
python3 -Pm leitai.bin.detect "$@"
