"""Requirements files, tox settings and lock files."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from pytest_bakeoff.languages.building.configuration import dig, lines_of, parse_ini
from pytest_bakeoff.languages.python.environments.project_files import ProjectFiles

_REQUIREMENTS_FILE = re.compile(
    r"(tests?/)?([\w.-]*requirements[\w.-]*|requirements/[\w.-]+)\.(txt|in|pip)"
)
_PIN = re.compile(r"([\w.-]+)(\[.*\])?\s*==\s*([\w.!+]+)\s*(;.*)?")
_LOCK_FILES = ("uv.lock", "poetry.lock", "pdm.lock")


@dataclass(frozen=True)
class ToxNeeds:
    lines: list[str]
    # Names of extras and of dependency groups.
    sets: list[str]


def requirement_files(files: ProjectFiles) -> dict[str, str]:
    """What each is for, going by its name: "test" for requirements-test.txt."""
    return {
        name: "-".join(
            dict.fromkeys(re.findall(r"[a-z0-9]+", re.sub(r"requirements|\.\w+$", " ", name)))
        )
        for name in files.names
        if _REQUIREMENTS_FILE.fullmatch(name)
    }


def follow_includes(
    files: ProjectFiles, lines: Iterable[str], within: tuple[str, ...] = ()
) -> Iterator[str]:
    """The lines, with those of each ``-r FILE`` in its place, and with pip's options left out."""
    for line in lines:
        if include := re.fullmatch(r"(?:-r|--requirement)[\s=]*(.+)", line):
            folder = posixpath.dirname(within[-1]) if within else ""
            name = posixpath.normpath(posixpath.join(folder, include[1]))
            if name not in within:
                text = re.sub(r"\\\r?\n", " ", files.text(name))
                yield from follow_includes(files, lines_of(text), (*within, name))
        else:
            yield re.sub(r"^(-e|--editable)\s*|\s--\w.*", "", line).strip()


def unpin(line: str) -> tuple[str, str | None]:
    """The requirement without its exact version, and that version as a pin."""
    found = _PIN.fullmatch(line)
    if not found:
        return line, None
    name, extras, version, marker = found.groups("")
    return name + extras + marker, f"{name}=={version}"


def locked_versions(files: ProjectFiles) -> list[str]:
    for name in _LOCK_FILES:
        if packages := dig(files.toml(name), "package", list):
            pins = (f"{dig(one, 'name', str)}=={dig(one, 'version', str)}" for one in packages)
            return list(filter(_PIN.fullmatch, pins))
    return locked_versions(files.workspace) if files.workspace else []


def tox_needs(files: ProjectFiles) -> ToxNeeds:
    """What tox installs in every test environment."""
    sections = files.ini("tox.ini") or parse_ini(
        dig(files.pyproject, "tool.tox.legacy_tox_ini", str)
    )
    table = (
        sections.get("testenv")
        or dig(files.toml("tox.toml"), "env_run_base", dict)
        or dig(files.pyproject, "tool.tox.env_run_base", dict)
    )

    def entries(key: str) -> list[str]:
        text = re.sub(
            r"\{\[([^]]+)\](\w+)\}",
            lambda found: sections.get(found[1], {}).get(found[2], ""),
            "\n".join(lines_of(table.get(key))),
        )
        lines = lines_of(re.sub(r"\{(toxinidir|tox_root)\}", ".", text))
        # "py27: mock" is for some environments only.
        return [line for line in lines if not re.match(r"[\w!{},. -]+:(?!//)", line)]

    sets = re.findall(r"[\w.-]+", " ".join(entries("extras") + entries("dependency_groups")))
    return ToxNeeds(entries("deps"), sets)
