"""Recognizes and restores the configuration of JavaScript test runners."""

from __future__ import annotations

import json
import posixpath
import re

from pytest_bakeoff.languages.building.config_values import value_at
from pytest_bakeoff.languages.javascript.environments.manifests import Manifest, parse_manifest
from pytest_bakeoff.languages.javascript.environments.scripts import find_invocation
from pytest_bakeoff.languages.javascript.runners.discovery import may_be_built_test

_TEST_PATH = re.compile(r"\./(tests?|specs?|(.+/)?__tests__)/")
_CONFIG_FILE = re.compile(
    r"package\.json|mocha\.opts|\.(mocharc|babelrc|swcrc)(\..+)?|setup-?[Tt]ests?\..+"
    r"|(jest|vitest|vite|babel|mocha|test)([.-].+)?[.-](config|workspace|projects|setup)(\..+)?\.\w+"
)
# Files that only one runner reads.
_OWN_CONFIG_FILE = {
    "jest": re.compile(r"jest\.config\.\w+"),
    "vitest": re.compile(r"vite(st)?\.(config|workspace|projects)\.\w+"),
    "mocha": re.compile(r"mocha\.opts|\.mocharc(\..+)?"),
}


def is_config_file(runner: str, path: str) -> bool:
    name = posixpath.basename(path)
    if any(own.fullmatch(name) for other, own in _OWN_CONFIG_FILE.items() if other != runner):
        return False
    return bool(_CONFIG_FILE.fullmatch(name)) or may_be_built_test(path)


def runner_config(runner: str, path: str, content: bytes) -> object:
    """Return a config file's content, or for package.json only the parts that affect tests."""
    if posixpath.basename(path) != "package.json":
        return content
    manifest = parse_manifest(content)
    part = [find_invocation(manifest, runner), *map(manifest.get, _fields_read_by(runner))]
    part.append(_test_aliases(manifest) or None)
    return part if any(each is not None for each in part) else None


def restore_config(runner: str, path: str, patched: bytes, wanted: bytes | None) -> bytes | None:
    """Return the wanted file, or the patched package.json with the runner's part restored."""
    manifest = parse_manifest(patched)
    if posixpath.basename(path) != "package.json" or not manifest:
        return wanted
    original = parse_manifest(wanted or b"")
    for field in _fields_read_by(runner):
        if field in original:
            manifest[field] = original[field]
        else:
            manifest.pop(field, None)
    if aliases := _test_aliases(original):
        manifest["imports"] = value_at(manifest, "imports", dict) | aliases
    if find_invocation(manifest, runner) != find_invocation(original, runner):
        manifest["scripts"] = _restored_scripts(runner, manifest, original)
    return json.dumps(manifest, indent=2).encode() + b"\n"


def _fields_read_by(runner: str) -> list[str]:
    # A package that takes the name of an assertion library is imported in its place.
    return ["name", "babel", *([runner] if runner in ("jest", "mocha") else [])]


def _test_aliases(manifest: Manifest) -> dict[str, object]:
    """Return the entries of "imports" that lead to a test folder, such as that of a helper."""
    return {
        alias: target
        for alias, target in value_at(manifest, "imports", dict).items()
        if isinstance(target, str) and _TEST_PATH.match(target)
    }


def _restored_scripts(runner: str, patched: Manifest, original: Manifest) -> dict[str, object]:
    """Return the original scripts, with each edit that does not change how the runner starts."""
    scripts, edited = (value_at(each, "scripts", dict) for each in (original, patched))
    invocation = find_invocation(original, runner)
    for name in scripts | edited:
        with_edit = {each: text for each, text in scripts.items() if each != name}
        if name in edited:
            with_edit = scripts | {name: edited[name]}
        if find_invocation({"scripts": with_edit}, runner) == invocation:
            scripts = with_edit
    return scripts
