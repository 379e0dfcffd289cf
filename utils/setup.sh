#!/usr/bin/env bash
# Installs what is missing, into .venv or beside an active environment that has torch. Every run.sh calls it.
#
# Usage: utils/setup.sh [--dev]
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../path.sh"

python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
  die "leitai needs Python 3.11 or newer as 'python3'. Install one, or activate an environment that has one."
python3 "$LEITAI_ROOT/utils/setup_env.py" "$@"
