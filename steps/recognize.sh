#!/usr/bin/env bash
# Recognises dev and test on the CPU, from the model folder alone. All searches share one pass of the encoder.
#
# Usage: steps/recognize.sh [options] MODEL MANIFESTS ANSWERS
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../path.sh"

cmd=run.py      # the launcher
nj=1            # parallel jobs
search=()       # a search, `default` or `all`; may be repeated, and the first gives the headline
hotwords=""     # a file of phrases to favour
encoding=utf-8  # of that file
. "$LEITAI_ROOT/utils/parse_options.sh"
[ $# = 3 ] || usage

recognize=(python3 -Pm leitai.bin.recognize "${search[@]/#/--search=}" --hotwords "$hotwords" --encoding "$encoding")
$cmd JOB=1:"$nj" "$(dirname "$3")/log/recognize.JOB.log" "${recognize[@]}" --job JOB --jobs "$nj" "$@"
"${recognize[@]}" "$@"
