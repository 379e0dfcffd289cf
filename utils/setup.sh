#!/usr/bin/env bash
# Installs what is missing, into .venv or beside an active environment that has torch. Every run.sh calls it.
#
# Usage: utils/setup.sh [--dev] [--extra pesq|transformers]...
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../path.sh"

require_python
python3 "$LEITAI_ROOT/utils/setup_env.py" "$@"
