"""The names of a project and of what it depends on, read without running any of it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from posixpath import basename, join

from pytest_bakeoff.audit.detector import AuditContext, Detection
from pytest_bakeoff.audit.edits import Edit
from pytest_bakeoff.languages.python.environments.dependencies import name_of
from pytest_bakeoff.languages.python.environments.project_files import PACKAGING_FILES

_OWN_NAME = re.compile(r"""(?:^|\()\s*name\s*=\s*["']?([\w.-]+)""", re.MULTILINE)
_MANIFEST = re.compile(r"pyproject\.toml|setup\.(?:py|cfg)|requirements\.(?:txt|in)|package\.json")
_ASIDE = re.compile(r"(?:^|/)(?:docs?|examples?|benchmarks?)/")
_PACKAGE = re.compile(r"[@\w][\w@/.-]*")


def python_name(case: AuditContext) -> str | None:
    """None unless the project is a Python package."""
    prefix = join(case.task.environment.folder if case.task.environment else "", "")
    found = (_OWN_NAME.search(case.base.text(prefix + name)) for name in PACKAGING_FILES)
    return next((name_of(each[1]) for each in found if each), None)


def added_dependency(case: AuditContext) -> Iterator[Detection]:
    """It is installed for the agent, who cannot know that it may be used."""
    for edit in case.solution:
        if _ASIDE.search(edit.path) or not _MANIFEST.fullmatch(basename(edit.path)):
            continue
        known = {*_PACKAGE.findall(f"{edit.before} {case.task.statement}".lower())}
        for name in dict.fromkeys(_required(edit.path, edit.code)):
            if name.lower() not in known and _is_in_list_of_packages(name, edit):
                yield Detection(
                    f"The solution adds the dependency {name} in {edit.path}.",
                    offer=f"The package `{name}` is installed, and may become a dependency.",
                )


def _is_in_list_of_packages(name: str, edit: Edit) -> bool:
    """A pyproject.toml has other lists of names too, such as a linter's rules."""
    if not edit.path.endswith(".toml"):
        return True
    above = re.split(rf"""["']{re.escape(name)}(?![\w.-])""", edit.code_after)[0]
    table = re.findall(r"^\[(.*)\]\s*$", above, re.MULTILINE)[-1:]
    key = re.findall(r"^([\w-]+)\s*=", above, re.MULTILINE)[-1:]
    return bool(re.search("dependenc|requires", " ".join(table + key)))


def _required(path: str, lines: list[str]) -> Iterator[str]:
    if path.endswith(".json"):
        pattern = r'"(?!version"|node")([\w@/.-]+)":\s*"(?:[~^>=]*\d|\*"|workspace:)'
    elif path.endswith((".toml", ".py")):
        pattern = (
            r"""(?:^|(?:dependencies|requires)\s*=\s*\[|["'],\s*)["']([A-Za-z][\w.-]*)"""
            r"""(?:\[[^]]*\])?\s*(?:[<>=~!;]|["'],?\]?,?$)"""
        )
    else:
        pattern = r"^([A-Za-z][\w.-]*)(?:\[[^]]*\])?\s*(?:[<>~!;]|==|$)"
    return (name for line in lines for name in re.findall(pattern, line))
