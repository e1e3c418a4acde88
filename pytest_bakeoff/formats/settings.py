"""Settings for mining and environments: bakeoff.toml, or [tool.bakeoff] in pyproject.toml."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar

import msgspec

from pytest_bakeoff.formats.limits import ResourceLimits, Seconds
from pytest_bakeoff.formats.reading import Place, read_text
from pytest_bakeoff.formats.records import FieldError, convert
from pytest_bakeoff.formats.services import (
    ServiceSpec,
    SettingProblem,
    placeholders_without_services,
    service_problems,
)
from pytest_bakeoff.formats.text import problem_with_name

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

_S = TypeVar("_S", bound=msgspec.Struct)


class Settings(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    """Settings that override what the harness would detect."""

    environment: str | None = None
    interpreter: str | None = None
    project_dir: str | None = None
    requirements: list[str] = []
    exclude_dependencies: list[str] = []
    install_command: str | None = None
    build_command: str | None = None
    services: dict[str, ServiceSpec] = {}
    setup_command: str | None = None
    test_command: str | None = None
    test_report: str | None = None
    source_paths: list[str] = []
    test_paths: list[str] = []
    test_env: dict[str, str | bool] = {}
    test_network: list[str] = []
    test_read: list[str] = []
    test_timeout: Seconds = 1800
    test_limits: ResourceLimits = msgspec.field(default_factory=ResourceLimits)
    # Shell commands by name. No task records them, so that a change applies to the next run.
    checks: dict[str, str] = {}


def report_problems(pattern: str | None, test_command: str | None) -> Iterator[SettingProblem]:
    """Yield what is wrong with a ``test_report``."""
    if pattern is None:
        return
    keys, parts = ("test_report",), PurePosixPath(pattern).parts
    if not parts or parts[0].startswith(("/", "~")) or ".." in parts or "\0" in pattern:
        yield SettingProblem(
            keys, f'found {pattern!r}. Write a path within the project, as "reports/*.xml".'
        )
    if any("**" in part and part != "**" for part in parts):
        yield SettingProblem(
            keys, f'found {pattern!r}. Put ** between slashes, as in "reports/**/*.xml".'
        )
    if not test_command:
        yield SettingProblem(keys, "set test_command too, to the command that writes the report.")


def parse_toml(text: str) -> dict[str, Any]:
    """Parse TOML. Raises ValueError if the text is not valid."""
    return tomllib.loads(text)


def read_settings(*folders: Path) -> Settings:
    """Return the settings of the first folder that has any."""
    return find_settings(*folders)[0]


def find_settings(*folders: Path) -> tuple[Settings, Path | None]:
    """Return the settings of the first folder that has any, and the file that they are in."""
    for folder in folders:
        for path in (folder / "bakeoff.toml", folder / "pyproject.toml"):
            if path.is_file() and (settings := _read_file(path)) is not None:
                return settings, path
    return Settings(), None


def _read_file(path: Path) -> Settings | None:
    own_file = path.name == "bakeoff.toml"
    if not own_file and b"bakeoff" not in path.read_bytes().replace(b"\0", b""):
        return None
    text = read_text(path)
    try:
        document = parse_toml(text)
    except (ValueError, RecursionError) as error:
        found = re.search(r"line (\d+)", str(error))
        place = Place(path, int(found[1]) if found else text.count("\n") + 1)
        raise place.error(f"not valid TOML: {error}. Mend the line.") from None
    tools = document.get("tool")
    table = tools.get("bakeoff") if isinstance(tools, dict) else None
    if table is None and not own_file:
        return None
    return _checked_settings(document if table is None else table, path, text)


def _checked_settings(table: Any, path: Path, text: str) -> Settings:
    def converted(value: Any, kind: type[_S], *keys: str) -> _S:
        try:
            return convert(value, kind, Place(path))
        except FieldError as error:
            line = _line_of([*keys, *filter(None, [error.key])], text)
            message = str(SettingProblem(keys, error.problem)) if keys else error.problem
            raise Place(path, line).error(message) from None

    # One by one, since an error within a table of tables would not say which it is in.
    if isinstance(table, dict) and isinstance(services := table.get("services"), dict):
        for name, service in services.items():
            if not isinstance(service, dict):
                raise Place(path, _line_of(["services", name], text)).error(
                    f'services.{name}: found {service!r}. Write a table: {{ kind = "postgres" }}.'
                )
            converted(service, ServiceSpec, "services", name)
    for mistake in _check_problems(table.get("checks", {}) if isinstance(table, dict) else {}):
        raise Place(path, _line_of(mistake.keys, text)).error(str(mistake))
    settings = converted(table, Settings)
    if settings.services:
        problems = service_problems(settings.services, settings.test_env, settings.setup_command)
    else:
        problems = placeholders_without_services(settings.test_env)
    if problem := next(
        chain(problems, report_problems(settings.test_report, settings.test_command)), None
    ):
        raise Place(path, _line_of(problem.keys, text)).error(str(problem))
    return settings


def _check_problems(checks: object) -> Iterator[SettingProblem]:
    if not isinstance(checks, dict):
        remedy = 'Give each command a name: checks = { lint = "ruff check ." }.'
        yield SettingProblem(("checks",), f"found {checks!r}. {remedy}")
        return
    for name, command in checks.items():
        if problem := problem_with_name(name) if name else "is empty. Fill it in.":
            yield SettingProblem(("checks",), f"the name {name!r} {problem}")
        if not (isinstance(command, str) and command.strip()) or "\0" in command:
            remedy = 'Write a shell command in quotes, as "ruff check .".'
            yield SettingProblem(("checks", name), f"found {command!r}. {remedy}")


def _line_of(keys: Sequence[str], text: str) -> int:
    """Return the line that sets the last of some nested keys, or 0. TOML parsers keep none."""
    start, line = max(text.find("[tool.bakeoff"), 0), 0
    for key in keys:
        # An outer key may be the start of a dotted one.
        after = r"[=\].]" if len(keys) > 1 else r"[=\]]"
        pattern = rf"^[^#\n]*?(?<![\w-])(?<![\"']\{{){re.escape(key)}[\"']?\s*{after}"
        if found := re.compile(pattern, re.MULTILINE).search(text, start):
            start, line = found.start(), text.count("\n", 0, found.start()) + 1
    return line
