# shellcheck shell=bash disable=SC2034  # the variables are the recipe's to use
# What every recipe shares: its options, set-up, its folders, and the `step` function.
# A recipe declares its own options, sources this file, calls `open_experiment`, and lists its steps.

recipe_script=${BASH_SOURCE[-1]}
recipe_dir=$(cd "$(dirname "$recipe_script")" && pwd)
typed_arguments=("$@")
. "$(dirname "${BASH_SOURCE[0]}")/../path.sh"
require_python
launched_by_top=${LEITAI_TREE:+true}
unset LEITAI_TREE # the top run.sh sets it, so that a copy of a recipe finds this file

recipe=""             # the recipe to run, for the top run.sh
corpus=""             # the release as it unpacks, a Kaldi data directory or a table; by default from conf/db.sh
demo=false            # run on a synthetic corpus; also the default when no corpus is named
stage=""              # rerun from this stage; by default, only what is missing or stale runs
stop_stage=7          # the last stage to run
train_config=""       # the system's YAML file; by default one that suits the data and the hardware
set=()                # KEY=VALUE: change one value of the YAML; may be repeated
init_from=""          # start training from the weights in this model folder
tag=""                # the experiment's name: its outputs go to exp/<tag>
work_dir=""           # where data/ and exp/ go; by default the recipe's folder
nj=""                 # parallel jobs; by default the number of cores, 8 at most
ngpu=""               # GPUs to train on, of each machine; by default one, if there is one
reader=""             # a Python file of your own that reads the corpus
encoding=utf-8        # of the corpus's text files
pcm_format=s16le,16000,1  # ENCODING,RATE,CHANNELS of .pcm and .raw files
allow_commands=false  # run the commands in a wav.scp
report_audio=true     # false leaves the corpus's audio out of report.html, so that it may be passed on
. "$LEITAI_ROOT/utils/parse_options.sh"

[[ -z $recipe || $recipe_dir == */"$recipe" ]] || die "--recipe $recipe: this is the script of another recipe"
recipe=$(basename "$recipe_dir")
[[ -n $corpus || " ${typed_arguments[*]}" != *" --corpus"* ]] || die "--corpus is empty. Give it a path."
[ $# = 0 ] || die "unexpected argument '$1'. Options start with --, and a path that holds spaces goes in quotes."
[ "${stage:-0}" -le 7 ] || die "--stage $stage: the stages are 0 to 7"
[ "${stage:-0}" -le "$stop_stage" ] || die "--stage $stage comes after --stop-stage $stop_stage"
[ "$nj" != 0 ] || die "--nj must be at least 1"
[[ $tag != */* && $tag != .* ]] || die "--tag $tag: a tag names one folder, so it holds no / and starts with no dot"

absolute() {
  python3 -c 'import os, sys; print(os.path.realpath(sys.argv[1]))' "$1"
}

# Recipes may share a --work-dir. A folder belongs to the first that uses it, and the others add their names to theirs.
own_folder() {
  [[ ! -f $1/.recipe || $(<"$1/.recipe") == "$recipe" ]] && echo "$1" || echo "${1}_$recipe"
}

. "$LEITAI_ROOT/conf/db.sh"
. "$LEITAI_ROOT/conf/cmd.sh"
# A user's own recipe may have any name, even that of a variable such as HOME, and so has none in db.sh.
shipped=false db_variable=LEITAI_NO_CORPUS
[[ ! $recipe_dir -ef $LEITAI_ROOT/egs/$recipe ]] || shipped=true
! $shipped || ! grep -qF "export ${recipe^^}=" "$LEITAI_ROOT/conf/db.sh" || db_variable=${recipe^^}
download=${download:-false} # an option of the recipes whose corpus is public
[ -z "${download_url:-}" ] || download=true
! $shipped || ! is_installed || work_dir=${work_dir:-$recipe}
work_dir=$(absolute "${work_dir:-$recipe_dir}")
if $demo && [ -n "$corpus" ]; then
  die "--demo makes its own corpus, so it does not go with --corpus"
elif [ -n "$corpus" ]; then
  corpus=$(absolute "$corpus")
elif [ -n "${!db_variable:-}" ] && ! $demo; then
  corpus=$({ is_installed || cd "$LEITAI_ROOT"; } && absolute "${!db_variable}")
elif $download && ! $demo; then
  corpus=$work_dir/data/release
else
  demo=true
  work_dir=$(own_folder "$work_dir/demo")
  corpus=$work_dir/corpus
fi
$demo || $download || [ -e "$corpus" ] || die "the corpus $corpus does not exist. Correct --corpus$(! $shipped || echo ", or $db_variable in conf/db.sh")."

if $demo; then
  corpus_name=demo
elif [ -d "$corpus" ]; then
  corpus_name=$(basename "$corpus")
elif [[ $corpus == */index.tsv ]]; then
  corpus_name=$(basename "$(dirname "$corpus")")
else
  corpus_name=$(basename "${corpus%.*}")
fi

bash "$LEITAI_ROOT/utils/setup.sh"
hash -r # python3 may only now be the one in .venv
[ -n "$nj" ] || nj=$(($(cpu_count) < 8 ? $(cpu_count) : 8))
jobs=(--cmd "$cpu_cmd" --nj "$nj")
training=(--cmd "$train_cmd" ${ngpu:+--ngpu "$ngpu"})
[[ $train_cmd == *run.py* ]] && trains_here=true || trains_here=false
reading=(--encoding "$encoding" --pcm-format "$pcm_format" --allow-commands "$allow_commands" --demo "$demo")
problem_lists=()
config="" features=""
tag_suffix=""

# Sets $data and $exp, and locks the experiment for this run. Beforehand, a recipe may extend $corpus_name and
# $tag_suffix, so that runs which differ in its own options get different folders by default.
open_experiment() {
  local name=${corpus_name//\//_} system folder
  system=$(basename "${train_config%.y*ml}")
  data=$(own_folder "$work_dir/data/$name")
  exp=$(own_folder "$work_dir/exp/${tag:-$name${system:+_$system}$tag_suffix}")
  [[ $data/ != "$corpus"/* && $exp/ != "$corpus"/* ]] ||
    die "outputs would go into the corpus $corpus. Choose a --work-dir outside it, or name its table as --corpus."
  mkdir -p "$data" "$exp" || die "cannot write to $work_dir. Choose another --work-dir."
  for folder in "$data" "$exp"; do [ -s "$folder/.recipe" ] || echo "$recipe" >"$folder/.recipe"; done
  ! $demo || [ -s "$work_dir/.recipe" ] || echo "$recipe" >"$work_dir/.recipe"
  # The lock lasts as long as any process holds this descriptor, so a killed run leaves none behind.
  exec 9>"$exp/.lock"
  python3 -c 'import fcntl; fcntl.flock(9, fcntl.LOCK_EX | fcntl.LOCK_NB)' 2>/dev/null ||
    die "another run is using $exp. Wait for it, or choose another --tag."
  echo "Recipe $recipe: $corpus -> $exp"
  trap report_problems EXIT
}

# open_experiment, for a recipe whose $model option names a finished model. The tag says which model was used.
open_with_models() {
  input_paths model init_from
  [[ -z $model || -z $train_config$init_from${set[*]} ]] ||
    die "--model trains nothing, and takes no --train-config, --set or --init-from"
  [ -z "$init_from" ] || tag_suffix+=_from_$(basename "${init_from%/model}")
  [ ! -f "$model/model/model.json" ] || model=$model/model
  [ -z "$model" ] || corpus_name+=_decoded tag_suffix+=_by_$(basename "${model%/model}")
  open_experiment
  [[ -z $model || ! -e $exp/config.yaml ]] || die "$exp holds a trained model, whose results would be lost. Choose another --tag."
}

# checksum TEXT: a short name for the folder that belongs to some options.
checksum() {
  printf %s "$1" | cksum | cut -d ' ' -f 1
}

# experiments TAG...: prints each one's folder.
experiments() {
  local name
  for name in "$@"; do own_folder "$work_dir/exp/$name"; done
}

# input_paths OPTION...: makes the paths in these options absolute, which is how a step knows its inputs.
input_paths() {
  local name index
  for name in "$@"; do
    local -n paths=$name
    for index in "${!paths[@]}"; do
      [ -n "${paths[index]}" ] || continue
      [ -e "${paths[index]}" ] || die "--${name//_/-} ${paths[index]} does not exist"
      paths[index]=$(absolute "${paths[index]}")
    done
    unset -n paths
  done
}

# layouts MODULES: sets $layout to the options that name the corpus's readers. As a path, the user's own is an input.
layouts() {
  input_paths reader
  [[ -z $reader || $reader == *.py && $reader != *,* ]] || die "--reader $reader: expected a .py file, with no comma in its path"
  layout=(--layout "$1" ${reader:+--reader "$reader"})
}

# For a recipe with the options $noise and $rir: checks them in stage 1, and sets $sounds to options that name the lists.
list_sounds() {
  local kind
  sounds=()
  for kind in noise rir; do
    [ -n "${!kind}" ] || continue
    sounds+=("--$kind" "$data/${kind}_$(checksum "${!kind}")")
    step 1 "$kind" python3 -Pm local.sounds --encoding "$encoding" "$kind" "${!kind}" "${sounds[-1]}"
  done
}

# reaches STAGE: whether this run goes as far as that stage.
reaches() {
  [ "$1" -le "$stop_stage" ]
}

# configure MANIFESTS [PROGRAM [OPTION]...]: sets $config, the resolved configuration, and $features, the feature
# folder that it needs, or a line for each of several networks.
configure() {
  reaches 2 || return 0
  config=$exp/config.yaml
  features=$(python3 -Pm utils.briefly "${2:-leitai.bin.configure}" "${@:3}" --train-config "$train_config" \
    --init-from "$init_from" ${ngpu:+--ngpu "$ngpu"} --check-gpus "$trains_here" "${set[@]/#/--set=}" "$recipe_dir/conf" "$1" "$exp")
}

# step STAGE NAME [--in-place] COMMAND... OUTPUT: runs the command unless its output is up to date.
# Python runs with -P, so that a utils.py in the current directory hides nothing.
# A script is named from the repository's root. utils/run_step.py explains what counts as input.
step() {
  local number=$1 name=$2 mode=if-stale
  shift 2
  reaches "$number" || return 0
  if [ -n "$stage" ]; then
    [ "$number" -lt "$stage" ] && mode=check || mode=force
  fi
  python3 -Pm utils.run_step --title "Stage $number ${name% }" --mode "$mode" --cure "$(command_from "$number")" "$@"
  [ ! -s "${!#}/problems.txt" ] || problem_lists+=("${!#}/problems.txt")
}

# report LAYOUT FOLDER...: ends stage 6. The recipe's published figures are for a corpus of that layout.
report() {
  reaches 6 || return 0
  local stage=$stage published=()
  [ "$stage" != 7 ] || stage="" # a submission does not depend on it
  [ ! -f "$recipe_dir/RESULTS.md" ] || published=(--published "$recipe_dir/RESULTS.md")
  python3 -Pm utils.briefly leitai.bin.show_results "$exp/results.json"
  step 6 report python3 -Pm leitai.bin.report "--audio=$report_audio" "${published[@]}" --official "$1" \
    "$exp/results.json" "${@:2}" "$exp/report.html"
  [ -z "${LEITAI_SCORED:-}" ] || printf %s "$exp" >"$LEITAI_SCORED" # for the top run.sh's table
}

# The command that was typed, starting at another stage.
command_from() {
  local word previous=
  if is_installed && $shipped; then
    printf 'leitai run --recipe %q' "$recipe"
  elif is_installed; then
    printf 'leitai run --recipe %q' "$recipe_dir"
  elif ! $shipped && [ -n "$launched_by_top" ]; then
    printf 'bash %q --recipe %q' "$LEITAI_ROOT/run.sh" "$recipe_dir"
  else
    printf 'bash %q' "$recipe_script"
  fi
  for word in "${typed_arguments[@]}"; do
    [[ $word == --stage || $word == --stage=* || $previous == --stage ]] || printf ' %q' "$word"
    previous=$word
  done
  printf ' --stage %s' "$1"
}

report_problems() {
  local status=$? list
  for list in "${problem_lists[@]}"; do
    echo "error: $(($(wc -l <"$list"))) item(s) could not be used; $list says why. The rest went on." >&2
    [ "$status" != 0 ] || status=3
  done
  exit "$status"
}
