# shellcheck shell=bash
# The environment of every script. Source it from any directory to get the `leitai` command.

LEITAI_ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
export LEITAI_ROOT

# A wheel carries this tree inside the package. It has no bin/, and uses the Python that it is installed in.
is_installed() {
  [ ! -d "$LEITAI_ROOT/leitai" ]
}

if [ "${LEITAI_PATH_SET:-}" != "$LEITAI_ROOT $(command -v python3)" ]; then
  # An active environment that has torch stays in charge, since its CUDA build and k2 must match.
  # What it lacks is in an overlay folder. Without such an environment, .venv is used.
  if ! is_installed; then
    leitai_overlay=$(python3 "$LEITAI_ROOT/utils/setup_env.py" --print-overlay 2>/dev/null) || true
    PATH=${leitai_overlay:-$LEITAI_ROOT/.venv}/bin:$PATH
    [ -z "$leitai_overlay" ] || PYTHONPATH=$leitai_overlay${PYTHONPATH:+:$PYTHONPATH}
  fi
  export PATH=$LEITAI_ROOT/bin:$LEITAI_ROOT/utils:$PATH
  export PYTHONPATH=$LEITAI_ROOT${PYTHONPATH:+:$PYTHONPATH}
  LEITAI_PATH_SET="$LEITAI_ROOT $(command -v python3)"
  export PYTHONUTF8=1 PYTHONUNBUFFERED=1 LEITAI_PATH_SET
fi

die() {
  echo "error: $*" >&2
  exit 1
}

require_python() {
  python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
    die "leitai needs Python 3.11 or newer as 'python3'. Install one, or activate an environment that has one."
}

cpu_count() {
  # nproc would obey OMP_NUM_THREADS, which limits one job and not the number of jobs.
  env -u OMP_NUM_THREADS nproc 2>/dev/null || getconf _NPROCESSORS_ONLN
}
