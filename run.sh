#!/usr/bin/env bash
# Takes a challenge's corpus to its official score. The first run installs what is needed.
#
# Usage: bash run.sh [--recipe NAME] [the recipe's options]
#
# Without --recipe, it runs every recipe that has a corpus in conf/db.sh or, if none has, the demo of every recipe.
# `bash run.sh --recipe NAME --help` lists a recipe's options.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/path.sh"
. "$LEITAI_ROOT/conf/db.sh"

recipes=()
with_corpus=()
for script in "$LEITAI_ROOT"/egs/*/run.sh; do
  name=$(basename "$(dirname "$script")")
  variable=${name^^}
  recipes+=("$name")
  [ -z "${!variable:-}" ] || with_corpus+=("$name")
done

recipe=
options=()
while [ $# -gt 0 ]; do
  case $1 in
    --recipe=*) recipe=${1#*=} ;;
    --recipe) recipe=${2:-} && shift && [ -n "$recipe" ] || die "--recipe needs one of: ${recipes[*]}" ;;
    *) options+=("$1") ;;
  esac
  shift
done

if [ -n "$recipe" ]; then
  recipe=$(basename "$recipe")
  [ -f "$LEITAI_ROOT/egs/$recipe/run.sh" ] || die "there is no recipe '$recipe'. The recipes are: ${recipes[*]}"
  exec bash "$LEITAI_ROOT/egs/$recipe/run.sh" "${options[@]}"
fi

for option in "${options[@]}"; do
  case $option in
    -h | --help) sed -n '2,/^set/s/^# \{0,1\}//p' "$0" && echo "The recipes are: ${recipes[*]}" && exit 0 ;;
    --corpus | --corpus=*) die "say which recipe the corpus is for, with --recipe: ${recipes[*]}" ;;
  esac
done

[ ${#with_corpus[@]} = 0 ] || recipes=("${with_corpus[@]}")
status=0
for recipe in "${recipes[@]}"; do
  bash "$LEITAI_ROOT/egs/$recipe/run.sh" "${options[@]}" || status=$?
  [ "$status" != 130 ] || break
done
exit "$status"
