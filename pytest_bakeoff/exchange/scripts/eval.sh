#!/bin/bash
set +x
export VIRTUAL_ENV=${BAKEOFF_VENV:-/opt/venv}
export PATH=$VIRTUAL_ENV/bin:$PATH

grader=$(mktemp -d)
trap 'rm -rf "$grader"' EXIT
base64 -d <<'END_OF_GRADER' | tar -xzf - -C "$grader"
@GRADER@
END_OF_GRADER

if ! "$VIRTUAL_ENV/bin/python" -I -S "$grader/grade.py" "$grader/checks.txt"; then
    echo '>>>>> Tests Errored'
    exit 1
fi
echo '>>>>> Start Test Output'
cat "$grader/checks.txt"
echo '>>>>> End Test Output'
