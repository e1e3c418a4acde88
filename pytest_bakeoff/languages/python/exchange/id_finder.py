"""Finds the pytest ids of tests that other harnesses name as unittest does, or by function."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property

# "test_x (module.Class)", and from Python 3.11, "test_x (module.Class.test_x)".
_UNITTEST = re.compile(r"(?P<name>\w+) \((?P<module>[\w.]+?)\.(?P<owner>\w+)(\.(?P=name))?\)")


@dataclass(frozen=True)
class PytestIdFinder:
    """Looks up tests in one task's files."""

    paths: Collection[str]
    changed_tests: Collection[str]
    read: Callable[[str], str]

    def find(self, name: str) -> list[str]:
        """Return every id that the name may mean."""
        if match := _UNITTEST.fullmatch(name):
            paths = self._modules.get(match["module"], [])
            return [f"{path}::{match['owner']}::{match['name']}" for path in paths]
        return self._changed_functions.get(name, []) if name.isidentifier() else []

    @cached_property
    def _modules(self) -> dict[str, list[str]]:
        """The files, by every dotted name that they may be imported under."""
        modules: dict[str, list[str]] = {}
        for path in self.paths:
            if path.endswith(".py"):
                parts = path.removesuffix(".py").removesuffix("/__init__").split("/")
                for start in range(len(parts)):
                    modules.setdefault(".".join(parts[start:]), []).append(path)
        return modules

    @cached_property
    def _changed_functions(self) -> dict[str, list[str]]:
        """The ids of the test functions in the changed test files, by function name."""
        functions: dict[str, list[str]] = {}
        for path in self.changed_tests:
            for name in set(re.findall(r"^def (test\w*)\(", self.read(path), re.MULTILINE)):
                functions.setdefault(name, []).append(f"{path}::{name}")
        return functions
