#!/bin/bash
# Writes a reward of 1 or 0. If the environment is broken it writes none, which is an error.
logs=${BAKEOFF_LOGS:-/logs/verifier}

mkdir -p "$logs"
/bin/sh "$(dirname "$0")/grade.sh" "$logs/checks.txt"
status=$?
# The agent, or its code, may have written one.
rm -rf "$logs/reward.txt" "$logs/reward.json"
[ "$status" = 0 ] || exit "$status"
if grep -q '^FAILED' "$logs/checks.txt"; then echo 0; else echo 1; fi > "$logs/reward.txt"
