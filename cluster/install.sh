#!/usr/bin/env bash
# Install the locked versions into a new environment. Run from the repository's root.
set -euo pipefail
target=${1:?usage: $0 FOLDER}
tools=$(mktemp -d)
trap 'rm -rf "$tools"' EXIT

python3 -m venv "$tools"
"$tools/bin/pip" install --quiet --no-cache-dir uv
UV_PROJECT_ENVIRONMENT=$target "$tools/bin/uv" sync --quiet --locked --no-dev --no-editable --no-cache

# Compile the feature code now, rather than in every new worker.
NUMBA_CACHE_DIR=$target/compiled "$target/bin/scd-ray" explain examples/two-authors.txt > /dev/null
