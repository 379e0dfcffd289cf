#!/usr/bin/env bash
# Trains a system, or resumes its training. Logs and TensorBoard events go beside the checkpoint folder.
#
# Usage: steps/train.sh [options] CONFIG MANIFESTS FEATURES CHECKPOINTS
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../path.sh"

cmd=run.py  # the launcher
ngpu=""     # GPUs of each machine; by default one, if there is one
. "$LEITAI_ROOT/utils/parse_options.sh"
[ $# = 4 ] || usage

# glibc would hand every step's activations back to the kernel, and fault them in again on the next.
export MALLOC_MMAP_THRESHOLD_=$((32 << 20)) MALLOC_TRIM_THRESHOLD_=$((1 << 30))
# Room for the kernels of every shape of batch.
export ONEDNN_PRIMITIVE_CACHE_CAPACITY=16384

$cmd --show ${ngpu:+--gpu "$ngpu"} "$(dirname "$4")/log/train.log" \
  python3 -Pm leitai.bin.train ${ngpu:+--ngpu "$ngpu"} "$@"
