#!/usr/bin/env bash
# Recognition of stuttered speech for the StutteringSpeech challenge (Track II) on AS-70, or of your own recordings.
#
# Usage: bash egs/as70_asr/run.sh [options]
set -euo pipefail

split=""        # AS-70's speaker split: challenge (the default) or paper; their scores do not compare
simulate=false  # the corpus is fluent: add stutter to its dev and test speech, at each severity
aligner=""      # a recogniser that finds the syllables for --simulate; by default they come from the signal
# shellcheck source=utils/recognition.sh
. "${LEITAI_TREE:-$(dirname "${BASH_SOURCE[0]}")/../..}/utils/recognition.sh"
. "$LEITAI_ROOT/local/as70/recipe.sh"
open_recognition

make_corpus
# The target is what the speaker meant to say: the text without repetitions and fillers.
prepare_text local.as70.layout --split "$split" --text-rules local.as70.markup
make_recognizer
decode_and_score as70
