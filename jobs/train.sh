#!/usr/bin/env bash
[ $# -ge 3 ] || { echo "usage: $0 RECIPE PROBLEMS MODEL [OPTION...]" >&2; exit 2; }
exec "$(dirname "$0")/submit.sh" train "$1" -i "$2" -o "$3" "${@:4}"
