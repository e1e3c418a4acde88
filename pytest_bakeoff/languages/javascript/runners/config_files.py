"""The files, and the parts of package.json, that decide how JavaScript tests are run."""

from __future__ import annotations

import json
import posixpath
import re

from pytest_bakeoff.languages.javascript.environments.manifests import parse_manifest
from pytest_bakeoff.languages.javascript.environments.scripts import find_invocation
from pytest_bakeoff.languages.javascript.runners.discovery import may_be_built_test

_CONFIGURATION = re.compile(
    r"package\.json|mocha\.opts|\.(mocharc|babelrc|swcrc)(\..+)?|setup-?[Tt]ests?\..+"
    r"|(jest|vitest|vite|babel|mocha|test)([.-].+)?[.-](config|workspace|projects|setup)(\..+)?\.\w+"
)
# A package that takes the name of an assertion library is imported in its place.
_FIELDS = ("name", "jest", "mocha", "babel")


def is_config_file(path: str) -> bool:
    return bool(_CONFIGURATION.fullmatch(posixpath.basename(path))) or may_be_built_test(path)


def runner_config(runner: str, path: str, content: bytes) -> object:
    if posixpath.basename(path) != "package.json":
        return content
    manifest = parse_manifest(content)
    part = [find_invocation(manifest, runner), *map(manifest.get, _FIELDS)]
    return part if any(each is not None for each in part) else None


def restore_config(path: str, theirs: bytes, final: bytes | None) -> bytes | None:
    manifest = parse_manifest(theirs)
    if posixpath.basename(path) != "package.json" or not manifest:
        return final
    wanted = parse_manifest(final or b"")
    fields = (*_FIELDS, "scripts")
    kept = {field: value for field, value in manifest.items() if field not in fields}
    kept |= {field: wanted[field] for field in fields if field in wanted}
    return json.dumps(kept, indent=2).encode() + b"\n"
