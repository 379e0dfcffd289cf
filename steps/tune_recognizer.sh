#!/usr/bin/env bash
# Makes the model folder: the network, an n-gram model, and the searches' weights as tuned on dev.
#
# Usage: steps/tune_recognizer.sh [options] NETWORK MANIFESTS MODEL
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../path.sh"

cmd=run.py       # the launcher
train_config=""  # the YAML file whose `search` section applies; without it, a finished model keeps its settings
arpa=""          # an n-gram model, in place of one trained here
lm_text=()       # more text for the n-gram model, a sentence a line; may be repeated
encoding=utf-8   # of those files
. "$LEITAI_ROOT/utils/parse_options.sh"
[ $# = 3 ] || usage

$cmd --show "$(dirname "$3")/log/tune.log" python3 -Pm leitai.bin.tune_recognizer --encoding "$encoding" \
  ${train_config:+--train-config "$train_config"} ${arpa:+--arpa "$arpa"} "${lm_text[@]/#/--lm-text=}" "$@"
