"""Places, other than the statement, where the fix can be read."""

from __future__ import annotations

import re
import site
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from posixpath import basename

from pytest_bakeoff.audit.detector import AuditContext, Detection
from pytest_bakeoff.audit.edits import Edit, squeezed
from pytest_bakeoff.audit.manifests import python_name
from pytest_bakeoff.errors import EnvironmentBuildError
from pytest_bakeoff.formats.tasks import EnvironmentSpec
from pytest_bakeoff.languages.python.environments.dependencies import name_of
from pytest_bakeoff.languages.python.environments.environment import place_of_shared_layer
from pytest_bakeoff.languages.python.environments.interpreters import find_interpreter
from pytest_bakeoff.languages.python.installed_copies import installed_copies, package_folders
from pytest_bakeoff.statements.changelogs import is_changelog

_DERIVED = re.compile(
    r"(?:^|/)(?:dist|build|out|_?vendor(?:ed)?|third[_-]party|node_modules|site-packages)/"
    r"|\.(?:patch|diff|orig|rej|bak|min\.js)$"
)
_VENDOR_FOLDERS = ("_vendor", "vendor", "vendored", "extern")
_SHORTEST_LINE = 8
_SHORTEST_ENTRY = 6
_MOST = 0.8

_squeezed_file = lru_cache(maxsize=64)(squeezed)


def fix_in_history(case: AuditContext) -> Iterator[Detection]:
    """The agent's checkout has none of that history."""
    fix, commits = case.task.fix_commit, case.archive.commits
    if fix and (fix in commits or any(commit.startswith(fix) for commit in commits)):
        yield Detection(
            f"The repository's history has the fix, {fix[:12]}.", removed_by_sealing=True
        )
        return
    for edit in case.source:
        if _has_fix(case.archive.head.text(edit.path), edit):
            yield Detection(
                f"HEAD has the solution's lines in {edit.path}.", removed_by_sealing=True
            )
            return


def fix_already_present(case: AuditContext) -> Iterator[Detection]:
    yield from _in_tree(case)
    yield from _in_changelog(case)
    yield from _in_environment(case)


def _has_fix(text: str, edit: Edit) -> bool:
    """Whether the text has most of the lines that are new to the file."""
    if not text:
        return False
    before, copy = _squeezed_file(edit.before), _squeezed_file(text)
    lines = {squeezed(line) for line in edit.code if not line.startswith(("import ", "from "))}
    new = [line for line in lines if len(line) >= _SHORTEST_LINE and line not in before]
    return bool(new) and sum(line in copy for line in new) >= _MOST * len(new)


def _in_tree(case: AuditContext) -> Iterator[Detection]:
    """A sibling that happens to have the same line is no copy: it must have the old code too."""
    touched = {edit.path for edit in case.solution}
    names = {basename(edit.path) for edit in case.source}
    for path in case.base.paths:
        if path in touched or not (path.rpartition("/")[2] in names or _DERIVED.search(path)):
            continue
        text = case.base.text(path)
        for edit in case.source:
            if _has_fix(text, edit) and (
                path.endswith((".patch", ".diff")) or _is_copy(text, edit)
            ):
                yield Detection(
                    f"{path}, in the checkout, has the solution's lines for {edit.path}."
                )
                break


def _is_copy(text: str, edit: Edit) -> bool:
    kept = {squeezed(line) for line in edit.code_after.split("\n")[-200:]} - {""}
    return 2 * sum(line in _squeezed_file(text) for line in kept) > len(kept)


def _in_changelog(case: AuditContext) -> Iterator[Detection]:
    opening = _wording(case.account.strip().partition("\n\n")[0])
    fix = (case.task.fix_commit or "")[:7]
    for path in filter(_is_changelog, case.base.paths):
        log = _wording(case.base.text(path))
        if len(opening.split()) >= _SHORTEST_ENTRY and opening in log:
            yield Detection(f"{path}, in the checkout, already announces the change: {opening}")
        elif len(fix) == 7 and f" {fix}" in log:
            yield Detection(f"{path}, in the checkout, names the commit of the fix, {fix}.")


_is_changelog = lru_cache(maxsize=1 << 16)(is_changelog)


@lru_cache(maxsize=64)
def _wording(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.lower()))


def _in_environment(case: AuditContext) -> Iterator[Detection]:
    spec, own = case.task.environment or EnvironmentSpec(), python_name(case)
    on_host = spec.kind == "host" or not (spec.kind or own)
    hidden = case.sandbox.confines and not on_host
    yield from _installed(case, tuple(map(Path, site.getsitepackages())), hidden)
    for pin in spec.dependencies:
        if name_of(pin) == own:
            evidence = f"The dependency {pin} is the project itself, and is not installed."
            yield Detection(evidence, removed_by_sealing=True)
    command = spec.install_command or ""
    if own and re.search(rf"\binstall\b[^;&|]*\s{re.escape(own)}(?![\w./-])", command):
        yield Detection(f"install_command installs a release of the project itself: {command}")
    if spec.kind == "python" and spec.interpreter:
        pins = [pin for pin in spec.dependencies if name_of(pin) != own]
        with suppress(EnvironmentBuildError):
            layer = place_of_shared_layer(find_interpreter(spec.interpreter), pins)
            yield from _installed(case, (layer,), hidden=False)


def _installed(case: AuditContext, folders: tuple[Path, ...], hidden: bool) -> Iterator[Detection]:
    edits = {edit.path: edit for edit in case.source}
    for path, copy in installed_copies(case.task, _with_vendored(folders)):
        with suppress(OSError):
            if path in edits and _has_fix(copy.read_text("utf-8", "replace"), edits[path]):
                yield Detection(f"An installed copy has the solution's lines: {copy}", hidden)
                return


@lru_cache(maxsize=64)
def _with_vendored(folders: tuple[Path, ...]) -> list[Path]:
    packages = package_folders(folders)
    patterns = [f"*/{name}" for name in _VENDOR_FOLDERS]
    return packages + [path for top in packages for each in patterns for path in top.glob(each)]
