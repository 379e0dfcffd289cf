#!/usr/bin/env bash
# Writes the manifests of stage 1 as Kaldi data directories, one for each split.
# Audio that Kaldi cannot read is converted to 16-bit WAV inside them.
#
# Usage: utils/export_kaldi.sh MANIFESTS NEW_FOLDER
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../path.sh"

. "$LEITAI_ROOT/utils/parse_options.sh"
[ $# = 2 ] || usage

python3 -Pm leitai.bin.export_kaldi "$@"
