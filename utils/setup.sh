#!/usr/bin/env bash
# Installs what is missing, into .venv or beside an active environment that has torch. Every run.sh calls it.
#
# Usage: utils/setup.sh [--dev] [--extra pesq|transformers]...
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../path.sh"

require_python
if is_installed; then
  # The environment is the user's, and nothing is written into it. Each extra is the package of its name.
  for package in "$@"; do
    [[ $package == --* ]] || python3 -c 'import importlib.util, sys; sys.exit(not importlib.util.find_spec(sys.argv[1]))' "$package" ||
      die "this run needs $package. Install it: pip install $package"
  done
else
  python3 "$LEITAI_ROOT/utils/setup_env.py" "$@"
fi
