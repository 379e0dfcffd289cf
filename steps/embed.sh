#!/usr/bin/env bash
# Embeds single voices: with --backend-config, windows of training speech; without it, whole dev and test utterances.
#
# Usage: steps/embed.sh [options] SPEAKER_MODEL UTTERANCES EMBEDDINGS
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../path.sh"

cmd=run.py         # the launcher
nj=1               # parallel jobs
backend_config=""  # how much to embed, and with which augmentation
. "$LEITAI_ROOT/utils/parse_options.sh"
[ $# = 3 ] || usage

$cmd JOB=1:"$nj" "$(dirname "$3")/log/embed.JOB.log" \
  python3 -Pm leitai.bin.embed --job JOB --jobs "$nj" ${backend_config:+--backend-config "$backend_config"} "$@"
