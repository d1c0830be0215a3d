#!/usr/bin/env bash
# Run an scd-ray command as a Ray job, and fail unless the job succeeds.
#   jobs/submit.sh predict -i s3://bucket/essays -o s3://bucket/scores
# RAY_API_SERVER_ADDRESS names the head; RAY_AUTH_TOKEN or ~/.ray/auth_token lets you in.
set -euo pipefail
[ $# -gt 0 ] || { echo "usage: $0 COMMAND [ARGUMENT...]" >&2; exit 2; }
export RAY_API_SERVER_ADDRESS=${RAY_API_SERVER_ADDRESS:-http://127.0.0.1:8265} RAY_AUTH_MODE=token
job="scd-ray-$1-$(date +%Y%m%d-%H%M%S)-$RANDOM"

ray job submit --submission-id "$job" --runtime-env "$(dirname "$0")/runtime-env.yaml" -- scd-ray "$@"

# `ray job submit` also exits 0 for a job that was stopped.
status=$(ray job status "$job")
[[ $status == *"Job '$job' succeeded"* ]] || { echo "$job did not succeed" >&2; exit 3; }
