"""Recognizes and restores the configuration of JavaScript test runners."""

from __future__ import annotations

import json
import posixpath
import re

from pytest_bakeoff.languages.javascript.environments.manifests import parse_manifest
from pytest_bakeoff.languages.javascript.environments.scripts import find_invocation
from pytest_bakeoff.languages.javascript.runners.discovery import may_be_built_test

_CONFIG_FILE = re.compile(
    r"package\.json|mocha\.opts|\.(mocharc|babelrc|swcrc)(\..+)?|setup-?[Tt]ests?\..+"
    r"|(jest|vitest|vite|babel|mocha|test)([.-].+)?[.-](config|workspace|projects|setup)(\..+)?\.\w+"
)
# A package that takes the name of an assertion library is imported in its place.
_RUNNER_FIELDS = ("name", "jest", "mocha", "babel")


def is_config_file(path: str) -> bool:
    return bool(_CONFIG_FILE.fullmatch(posixpath.basename(path))) or may_be_built_test(path)


def runner_config(runner: str, path: str, content: bytes) -> object:
    """Return a config file's content, or for package.json only the parts that affect tests."""
    if posixpath.basename(path) != "package.json":
        return content
    manifest = parse_manifest(content)
    part = [find_invocation(manifest, runner), *map(manifest.get, _RUNNER_FIELDS)]
    return part if any(each is not None for each in part) else None


def restore_config(path: str, patched: bytes, wanted: bytes | None) -> bytes | None:
    """Return the wanted file, or the patched package.json with its test fields restored."""
    manifest = parse_manifest(patched)
    if posixpath.basename(path) != "package.json" or not manifest:
        return wanted
    original = parse_manifest(wanted or b"")
    fields = (*_RUNNER_FIELDS, "scripts")
    kept = {field: value for field, value in manifest.items() if field not in fields}
    kept |= {field: original[field] for field in fields if field in original}
    return json.dumps(kept, indent=2).encode() + b"\n"
