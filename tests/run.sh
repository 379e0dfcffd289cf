#!/usr/bin/env bash
# Sets up, then runs the linters, the type checker and the tests. Arguments go to pytest.
#
# Usage: bash tests/run.sh [pytest's arguments]
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../path.sh"
cd "$LEITAI_ROOT"

bash utils/setup.sh --dev
python3 -m ruff check .
python3 -m ruff format --check .
find ./*.sh .ci bench bin conf egs/*/run.sh local steps tests utils -type f \( -name '*.sh' -o -path 'bin/*' -o -path '.ci/*' \) \
  -exec shellcheck {} +
python3 -m mypy
# The networks in the tests are too small to use a second thread, so two tests run at a time.
OMP_NUM_THREADS=1 python3 -m pytest -n 2 --dist loadgroup "$@"
