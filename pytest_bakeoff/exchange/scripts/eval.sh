#!/bin/bash
set +x

grader=$(mktemp -d)
trap 'rm -rf "$grader"' EXIT
base64 -d <<'END_OF_GRADER' | tar -xzf - -C "$grader"
@GRADER@
END_OF_GRADER

if ! /bin/sh "$grader/grade.sh" "$grader/checks.txt"; then
    echo '>>>>> Tests Errored'
    exit 1
fi
echo '>>>>> Start Test Output'
cat "$grader/checks.txt"
echo '>>>>> End Test Output'
