"""Other harnesses' names for tests, as pytest's ids."""

from __future__ import annotations

import re
from functools import cached_property

from pytest_bakeoff.languages.test_ids import file_of
from pytest_bakeoff.preparation.trees import TaskTrees

# "test_x (module.Class)", and from Python 3.11, "test_x (module.Class.test_x)".
_UNITTEST = re.compile(r"(?P<name>\w+) \((?P<module>[\w.]+?)\.(?P<owner>\w+)(\.(?P=name))?\)")


class ForeignIds:
    def __init__(self, trees: TaskTrees) -> None:
        self._trees = trees
        self._files = trees.store.files(trees.with_both)

    def translate(self, test: str) -> str | None:
        """None unless the name points to exactly one place. An id cut at a space stays cut."""
        if file_of(test) in self._files:
            return test
        found = []
        if named := _UNITTEST.fullmatch(test):
            paths = self._modules.get(named["module"], [])
            found = [f"{path}::{named['owner']}::{named['name']}" for path in paths]
        elif test.isidentifier():
            found = self._changed_functions.get(test, [])
        return found[0] if len(found) == 1 else None

    @cached_property
    def _modules(self) -> dict[str, list[str]]:
        """Files by every dotted name that they may be imported under."""
        modules: dict[str, list[str]] = {}
        for path in self._files:
            if path.endswith(".py"):
                parts = path.removesuffix(".py").removesuffix("/__init__").split("/")
                for start in range(len(parts)):
                    modules.setdefault(".".join(parts[start:]), []).append(path)
        return modules

    @cached_property
    def _changed_functions(self) -> dict[str, list[str]]:
        functions: dict[str, list[str]] = {}
        for path in self._trees.test_paths:
            text = self._trees.store.read_text(self._trees.with_both, path)
            for name in set(re.findall(r"^def (test\w*)\(", text, re.MULTILINE)):
                functions.setdefault(name, []).append(f"{path}::{name}")
        return functions
