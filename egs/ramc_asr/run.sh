#!/usr/bin/env bash
# Recognition of conversational Mandarin on MagicData-RAMC, or of your own recordings.
#
# Usage: bash egs/ramc_asr/run.sh [options]
set -euo pipefail

download=false   # fetch RAMC (15 GB) into --corpus, unless it is there
download_url=""  # fetch it from this mirror or archive file, and not from OpenSLR
# shellcheck source=utils/recognition.sh
. "${LEITAI_TREE:-$(dirname "${BASH_SOURCE[0]}")/../..}/utils/recognition.sh"
open_recognition

! $demo || step 0 demo python3 -Pm local.ramc.demo "$LEITAI_ROOT/egs/ramc_diarization/conf/shared/simulation.yaml" "$corpus"
if $download && [ -z "$(ls -A "$corpus" 2>/dev/null)" ]; then
  step 0 download python3 -Pm local.ramc.download --source "$download_url" "$corpus"
fi
prepare_text local.ramc.layout --text-rules local.ramc.text
make_recognizer
decode_and_score ramc
