#!/usr/bin/env bash
# Recognition of stuttered speech for the StutteringSpeech challenge (Track II) on AS-70, or of your own recordings.
#
# Usage: bash egs/as70_asr/run.sh [options]
set -euo pipefail

split=""  # AS-70's speaker split: challenge (the default) or paper; their scores do not compare
. "$(dirname "${BASH_SOURCE[0]}")/../../utils/recognition.sh"

split=${split,,}
[[ $split =~ ^(challenge|paper|)$ ]] || die "--split $split: expected challenge or paper"
[ "$split" != paper ] || corpus_name+=_paper
open_recognition

! $demo || step 0 demo python3 -Pm local.as70.demo "$corpus"
# The target is what the speaker meant to say: the text without repetitions and fillers.
prepare_text local.as70.layout --split "$split" --text-rules local.as70.markup
make_recognizer
decode_and_score
