#!/bin/sh
# Unpacks the sealed checkout into $TESTBED, and makes its environment in $BAKEOFF_VENV.
set -eu
context=$(cd "$(dirname "$0")" && pwd)
testbed=${TESTBED:-/testbed}
venv=${BAKEOFF_VENV:-/opt/venv}

mkdir -p "$testbed"
tar -xf "$context/repo.tar" -C "$testbed"
git -C "$testbed" read-tree HEAD
git -C "$testbed" update-index -q --refresh

python -m venv "$venv"
"$venv/bin/python" -m pip install --disable-pip-version-check --no-cache-dir --no-deps \
    -r "$context/requirements.txt"

# The project looks installed, and is imported from the checkout.
packages=$("$venv/bin/python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
cp -R "$context/site-packages/." "$packages"
if [ -d "$context/programs" ]; then cp -R "$context/programs/." "$venv/bin"; fi
while IFS= read -r root; do
    printf '%s\n' "$testbed/$root"
done < "$context/import-roots.txt" > "$packages/bakeoff.pth"
