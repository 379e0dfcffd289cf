#!/usr/bin/env bash
# Makes the model folder: averaged weights, what is tuned on dev, and the ONNX export, checked against torch.
#
# Usage: steps/finalize.sh [options] MANIFESTS FEATURES CHECKPOINTS MODEL
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../path.sh"

cmd=run.py  # the launcher
. "$LEITAI_ROOT/utils/parse_options.sh"
[ $# = 4 ] || usage

$cmd --show "$(dirname "$4")/log/finalize.log" python3 -Pm leitai.bin.finalize "$@"
