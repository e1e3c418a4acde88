"""Serves the modules of release 0.1.0 that have moved, with the names that they had."""

from __future__ import annotations

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

_PACKAGE = "pytest_bakeoff"
# Each old module, and those that have its contents now. A later one overrides an earlier one.
MOVED = {
    "audit.base": ["audit.detector"],
    "environments.base": ["languages.environment"],
    "environments.build_step": ["languages.building.steps"],
    "environments.host": ["languages.python.environments.host"],
    "environments.install_command": ["languages.python.environments.install_command"],
    "environments.node.builder": ["languages.javascript.environments.builder"],
    "environments.python.builder": ["languages.python.environments.builder"],
    "runners.base": [
        "languages.runner",
        "languages.suite_run",
        "languages.test_ids",
        "compat.runners",
    ],
    "runners.exit_code": ["grading.commands"],
    "runners.javascript.frameworks": ["languages.javascript.runners.frameworks"],
    "runners.javascript.runner": ["compat.runners"],
    "runners.pytest_runner": ["compat.runners"],
    "runners.signed_report": ["languages.signed_report"],
}
# Each old name, and today's.
_RENAMED = {"Bench": "RunnerContext", "Case": "AuditContext", "Clue": "Detection"}


class _MovedModules:
    """An import finder and loader, which is asked only about modules that do not exist."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        package, _, old = name.partition(".")
        if package != _PACKAGE:
            return None
        is_package = any(module.startswith(f"{old}.") for module in MOVED)
        if not (is_package or old in MOVED):
            return None
        return ModuleSpec(name, self, is_package=is_package)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        import_module(f"{_PACKAGE}.compat.fields")
        names = vars(module)
        for new in MOVED.get(module.__name__.partition(".")[2], ()):
            contents = vars(import_module(f"{_PACKAGE}.{new}"))
            names |= {name: value for name, value in contents.items() if not name.startswith("_")}
        names |= {old: names[new] for old, new in _RENAMED.items() if new in names}
        # Not in ``fields``, which may not import the audit.
        if "Case" in names:
            names["Case"].account = property(lambda context: context.original_statement)


def install() -> None:
    """Make the old import paths work."""
    sys.meta_path.append(_MovedModules())
