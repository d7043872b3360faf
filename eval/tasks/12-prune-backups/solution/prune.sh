#!/usr/bin/env bash
export LC_ALL=C
dry=
if [[ $1 == -n ]]; then
  dry=1
  shift
fi
if [[ $# -ne 2 || ! $1 =~ ^[0-9]{1,9}$ || ! -d $2 ]]; then
  echo "Usage: prune.sh [-n] KEEP FOLDER" >&2
  exit 2
fi
keep=$((10#$1))

shopt -s dotglob nullglob
pattern='^(.+)\.([0-9]{1,9})\.bak$'
paths=() series=() numbers=()
for path in "$2"/*; do
  [[ -f $path && ! -L $path && ! -e $path.pin && ${path##*/} != *$'\n'* && ${path##*/} =~ $pattern ]] || continue
  paths+=("$path")
  series+=("${BASH_REMATCH[1]}")
  numbers+=("$((10#${BASH_REMATCH[2]}))")
done

for i in "${!paths[@]}"; do
  newer=0
  for j in "${!paths[@]}"; do
    if [[ ${series[j]} == "${series[i]}" ]] && ((numbers[j] > numbers[i])); then newer=$((newer + 1)); fi
  done
  ((newer >= keep)) || continue
  [[ $dry ]] || rm -- "${paths[i]}" || exit 1
  printf '%s\n' "${paths[i]##*/}"
done
exit 0
