#!/usr/bin/env bash
# The judge runs this. It labels every .pcm below $DATASET_DIR and writes $RESULT_DIR/result.txt.
# It needs Python 3.11 or newer with the packages of requirements.txt, and no network.
set -euo pipefail
exec "${PYTHON:-python3}" -B -X utf8 "$(dirname "${BASH_SOURCE[0]}")/infer.py" \
  "${1:-${DATASET_DIR:-/dataset}}" "${2:-${RESULT_DIR:-/result}}"
