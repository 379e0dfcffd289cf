#!/usr/bin/env bash
# Runs a program of leitai.bin once for each job, and then once without --job, to gather what the jobs wrote.
#
# Usage: steps/in_jobs.sh [options] -- PROGRAM [ARGUMENT]... OUTPUT
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../path.sh"

cmd=run.py  # the launcher
nj=1        # parallel jobs
. "$LEITAI_ROOT/utils/parse_options.sh"
[ $# -ge 2 ] || usage

$cmd JOB=1:"$nj" "$(dirname "${!#}")/log/${1##*.}.JOB.log" python3 -Pm "$1" --job JOB --jobs "$nj" "${@:2}"
python3 -Pm "$@"
