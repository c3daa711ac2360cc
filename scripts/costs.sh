#!/usr/bin/env bash
# Write the manual's estimates for the profiles gpu and paper. Run it on a machine without a GPU.
set -euo pipefail
cd "$(dirname "$0")/.."
empty=$(mktemp -d)
for profile in gpu paper; do
  echo "# $profile"
  UQBOOK_CACHE=$empty uqbook run --profile $profile --device cuda --data "$empty" --dry-run | tail -n 2
done > book/manual/costs.txt
