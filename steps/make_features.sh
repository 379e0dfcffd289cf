#!/usr/bin/env bash
# Computes features in parallel jobs, one archive a job, and checks that every utterance has them.
#
# Usage: steps/make_features.sh [options] SETTINGS_YAML MANIFESTS FEATURES
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../path.sh"

cmd=run.py  # the launcher
nj=1        # parallel jobs
. "$LEITAI_ROOT/utils/parse_options.sh"
[ $# = 3 ] || usage

# Each job holds a Whisper of its own, and a large one takes 6 GB, so two jobs share the cores.
threads=1
if grep -q '^whisper:' "$1" && [ "$nj" -gt 2 ]; then threads=$((nj / 2)) nj=2; fi

$cmd --num-threads "$threads" JOB=1:"$nj" "$(dirname "$3")/log/$(basename "$1" .yaml).JOB.log" \
  python3 -Pm leitai.bin.make_features --job JOB --jobs "$nj" "$@"
python3 -Pm leitai.bin.check_features "$2" "$3"
