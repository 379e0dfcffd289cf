#!/usr/bin/env bash
# Takes a challenge's corpus to its official score. The first run installs what is needed.
#
# Usage: bash run.sh [--recipe NAME|FOLDER] [the recipe's options]
#
# Without --recipe, it runs every recipe that has a corpus in conf/db.sh or, if none has, the demo of every recipe.
# A FOLDER, such as ./mine, is your own copy of a recipe. `bash run.sh --recipe NAME --help` lists a recipe's options.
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

export LEITAI_TREE=$LEITAI_ROOT
if [ -n "$recipe" ]; then
  script=$LEITAI_ROOT/egs/$(basename "$recipe")/run.sh
  if [ -f "$recipe/run.sh" ]; then
    script=$recipe/run.sh
  elif [[ ${recipe%/} == */* && $recipe != egs/* ]]; then
    script=""
  fi
  [[ -f $script && ! $script -ef $0 ]] || die "there is no recipe '$recipe'. The recipes are: ${recipes[*]}"
  exec bash "$script" "${options[@]}"
fi

is_installed && index_folder=. || index_folder=$LEITAI_ROOT/egs
for place in "${!options[@]}"; do
  case ${options[place]} in
    -h | --help) sed -n '2,/^set/s/^# \{0,1\}//p' "$0" && echo "The recipes are: ${recipes[*]}" && exit 0 ;;
    --corpus | --corpus=*) die "say which recipe the corpus is for, with --recipe: ${recipes[*]}" ;;
    --work[-_]dir) index_folder=${options[place + 1]:-} ;;
    --work[-_]dir=*) index_folder=${options[place]#*=} ;;
  esac
done

[ ${#with_corpus[@]} = 0 ] || recipes=("${with_corpus[@]}")
scored=$(mktemp)
trap 'rm -f "$scored"' EXIT
status=0 runs=() any_scored=false
for recipe in "${recipes[@]}"; do
  : >"$scored"
  own_status=0
  LEITAI_SCORED=$scored bash "$LEITAI_ROOT/egs/$recipe/run.sh" "${options[@]}" || own_status=$?
  [ "$own_status" = 0 ] || status=$own_status
  [ "$status" != 130 ] || exit 130
  runs+=("$recipe" "$own_status" "$(<"$scored")")
  [ ! -s "$scored" ] || any_scored=true
done
hash -r # python3 may only now be the one in .venv
! $any_scored || python3 -Pm leitai.bin.summarize -- "${index_folder/#\~\//$HOME/}" "${runs[@]}"
exit "$status"
