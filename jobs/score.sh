#!/usr/bin/env bash
[ $# -ge 2 ] || { echo "usage: $0 DOCUMENTS OUTPUT [OPTION...]" >&2; exit 2; }
exec "$(dirname "$0")/submit.sh" predict -i "$1" -o "$2" "${@:3}"
