# shellcheck shell=bash
# Source this to read `--name value` and `--name=value` into variables. The other arguments, and all after
# `--`, stay in "$@".
#
# A script declares an option above the line that sources this file, as an assignment with a comment:
#     nj=1     # the number of jobs
#     demo=false  # true or false; a bare --demo means true
#     fuse=()  # an array: the option may be repeated
# `--help` prints the script's opening comment and these lines. `--config FILE` reads assignments from FILE.

leitai_scripts=()
for ((leitai_level = ${#BASH_SOURCE[@]} - 1; leitai_level > 0; leitai_level--)); do
  leitai_scripts+=("${BASH_SOURCE[leitai_level]}:${BASH_LINENO[leitai_level - 1]}")
done

# Values arrive between NUL bytes and are only ever assigned, so nothing in them can run.
leitai_positional=()
leitai_status=1
while IFS= read -r -d '' leitai_action && IFS= read -r -d '' leitai_name && IFS= read -r -d '' leitai_value; do
  case $leitai_action in
    assign) printf -v "$leitai_name" %s "$leitai_value" ;;
    append)
      declare -n leitai_list=$leitai_name
      leitai_list+=("$leitai_value")
      unset -n leitai_list
      ;;
    positional) leitai_positional+=("$leitai_value") ;;
    help) printf '%s\n' "$leitai_value" && exit 0 ;;
    end) leitai_status=0 ;;
  esac
done < <(python3 "$LEITAI_ROOT/utils/options.py" "${leitai_scripts[@]}" -- "$@")
[ "$leitai_status" = 0 ] || exit 2
set -- "${leitai_positional[@]}"

# Stops with the script's usage line.
usage() {
  die "$(sed -n 's/^# \(Usage: .*\)/\1/p' "$0")"
}
