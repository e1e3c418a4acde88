"""Nothing outside languages/ names a language's suffix, its runners or its environments.

The import contracts in pyproject.toml keep the same boundary for imports.
"""

import ast
import re
from pathlib import Path

import pytest

import pytest_bakeoff
from pytest_bakeoff.registry import Registry

PACKAGE = Path(pytest_bakeoff.__file__).parent
# These are not about a mined project's language.
EXEMPT = (
    "languages/",
    "compat/",  # The interfaces of an old release.
    "demo/",  # Writes a sample project.
    "agents/",  # Starts an agent's own program, whatever that is written in.
    "sandbox/installations.py",  # Finds where such a program is installed.
    "plugin/forecasts.py",  # Prints the user's own pytest command.
    "formats/issues/",  # GraphQL has a key "node".
    # A server's address has a "host".
    "formats/services.py",
    "project_setup/addresses.py",
    "project_setup/services.py",
)


def forbidden_text():
    registry = Registry()
    supported = [language for language in registry.languages if language.runners]
    suffixes = {suffix for language in supported for suffix in language.files.suffixes}
    names = {*registry.runners, *registry.environments, *(each.name for each in supported)}
    any_suffix = "|".join(sorted(suffixes))
    return re.compile(rf"^({'|'.join(sorted(names))}|\.?({any_suffix}))$|\\\.\(?({any_suffix})\b")


def violations(source, forbidden):
    return [
        f"line {node.lineno}: {node.value!r}"
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Constant)
        and isinstance(node.value, str)
        and forbidden.search(node.value)
    ]


def test_no_module_names_a_language():
    forbidden = forbidden_text()
    found = {
        name: lines
        for path in PACKAGE.rglob("*.py")
        if not (name := path.relative_to(PACKAGE).as_posix()).startswith(EXEMPT)
        and (lines := violations(path.read_text("utf-8"), forbidden))
    }
    assert found == {}


@pytest.mark.parametrize(
    "line",
    ['path.endswith(".py")', 'runner.name == "jest"', 'kind in ("host",)', r'match(r".*\.ts", p)'],
)
def test_the_check_sees_a_branch(line):
    assert violations(line, forbidden_text())
