#!/bin/sh
# Runs grade.py in the image's virtual environment.
export VIRTUAL_ENV="${BAKEOFF_VENV:-/opt/venv}"
export PATH="$VIRTUAL_ENV/bin:$PATH"
exec "$VIRTUAL_ENV/bin/python" -I -S "$(dirname "$0")/grade.py" "$@"
