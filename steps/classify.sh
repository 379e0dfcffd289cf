#!/usr/bin/env bash
# Classifies audio on the CPU, from the model folder alone. Each split gets a ref.txt, a hyp.txt and a scores.tsv.
#
# Usage: steps/classify.sh [options] MODEL MANIFESTS ANSWERS
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../path.sh"

cmd=run.py         # the launcher
nj=1               # parallel jobs
splits="dev test"  # those of them that exist are classified
. "$LEITAI_ROOT/utils/parse_options.sh"
[ $# = 3 ] || usage

$cmd JOB=1:"$nj" "$(dirname "$3")/log/classify_${splits// /_}.JOB.log" \
  python3 -Pm leitai.bin.classify --job JOB --jobs "$nj" --splits "$splits" "$@"
python3 -Pm leitai.bin.merge_answers --splits "$splits" "$@"
