"""Runs npm, pnpm or yarn."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache
from pathlib import Path

from pytest_bakeoff.errors import EnvironmentBuildError, InstallCommandError
from pytest_bakeoff.formats.records import digest
from pytest_bakeoff.languages.building.steps import run_step
from pytest_bakeoff.languages.javascript.environments.install_inputs import InstallInputs
from pytest_bakeoff.sandbox.installations import which
from pytest_bakeoff.workspace.cache import cached

_SECRET = re.compile(r".*(KEY|TOKEN|SECRET|PASSWORD|_AUTH).*", re.IGNORECASE)
_REGISTRY_VARIABLES = re.compile(r"(P?NPM|YARN)_.*|NODE_AUTH_TOKEN", re.IGNORECASE)
# These would leave out what the tests need, or point at the harness's own repository.
_EXCLUDED_VARIABLES = re.compile(r"NODE_ENV|NODE_PATH|GIT_(DIR|WORK_TREE|INDEX_FILE)")
_PUBLIC_REGISTRY = re.compile(r"https?://registry\.(yarnpkg\.com|npmjs\.org)/")
# By the lock file's format. Releases before 7 cannot download anything on node 20 and later.
_PNPM_FOR_LOCK = {"3": "7", "5": "7", "6": "8"}


@dataclass(frozen=True)
class Node:
    """An installed Node.js."""

    executable: Path
    major: int


def find_node() -> Node:
    executable = which("node")
    if executable is None or which("npm") is None:
        raise EnvironmentBuildError("node and npm are not both on PATH. Install Node.js.")
    return Node(executable, _major_version(executable))


def manager_programs(inputs: InstallInputs, node: Node) -> list[Path]:
    """Install a pnpm or yarn that reads the project's lock file, and return its bin folder."""
    if inputs.manager == "npm":
        return []
    package = _manager_package(inputs, node)

    def populate(folder: Path) -> None:
        (folder / "package.json").write_text("{}")
        _run(["npm", "install", "--no-audit", "--no-fund", "--", package], folder, node, {})

    return [cached("node-managers", digest(package), populate) / "node_modules/.bin"]


def install(inputs: InstallInputs, node: Node, as_of: date | None, command: str | None) -> Path:
    """Install from the lock file, or as of a date, and return the cached folder."""

    def populate(folder: Path) -> None:
        files = dict(inputs.files)
        if as_of is None:
            # yarn's lock file says where each package came from, whatever the user's registry.
            files |= {
                name: _PUBLIC_REGISTRY.sub(lambda _: _registry(node), text)
                if "yarn" in name
                else text
                for name, text in inputs.lock.items()
            }
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, encoding="utf-8")
        argv, variables = _install_command(inputs, node, as_of)
        if not inputs.runs_scripts:
            is_berry = argv[0] == "yarn" and _is_berry(inputs)
            argv.append("--mode=skip-build" if is_berry else "--ignore-scripts")
        argv = ["/bin/sh", "-c", command] if command else argv
        try:
            _run(argv, folder, node, variables, manager_programs(inputs, node))
        except EnvironmentBuildError as error:
            if command:
                raise InstallCommandError(f"install_command failed:\n{error}") from None
            raise EnvironmentBuildError(f"{argv[0]} install failed:\n{error}") from None

    options = (inputs.manager, inputs.runs_scripts, node.major, command)
    return cached("node", digest(inputs.files, as_of or inputs.lock, options), populate)


def _install_command(
    inputs: InstallInputs, node: Node, as_of: date | None
) -> tuple[list[str], dict[str, str]]:
    """Return the package manager's command line and its variables."""
    # Only npm can go back to a day, and only the others understand "workspace:".
    if inputs.manager == "npm" or (as_of and not inputs.members):
        argv = ["npm", "install", "--include=dev", "--no-audit", "--no-fund", "--force"]
        return argv, {"npm_config_before": f"{as_of}T23:59:59Z"} if as_of else {}
    if inputs.manager == "pnpm":
        settings = ["package-import-method=clone-or-copy", "strict-peer-dependencies=false"]
        options = [f"--config.{each}" for each in (*settings, "strict-dep-builds=false")]
        return ["pnpm", "install", "--no-frozen-lockfile", *options], {}
    if not _is_berry(inputs):
        argv = ["yarn", "install", "--non-interactive", "--ignore-engines", "--production=false"]
        return argv, {"YARN_REGISTRY": _registry(node)}
    return ["yarn", "install"], {
        "YARN_NPM_REGISTRY_SERVER": _registry(node).rstrip("/"),
        "YARN_NODE_LINKER": "node-modules",
        "YARN_ENABLE_IMMUTABLE_INSTALLS": "false",
        "YARN_ENABLE_TELEMETRY": "false",
        "YARN_IGNORE_PATH": "true",
    }


def _manager_package(inputs: InstallInputs, node: Node) -> str:
    """Return the npm package and version of the pnpm or yarn to use."""
    lock = "".join(inputs.lock.values())
    declared = re.fullmatch(rf"{inputs.manager}@((\d+)\.\d+\.\d+)", inputs.declared_manager)
    if inputs.manager == "yarn":
        if not _is_berry(inputs):
            return "yarn@1"
        return f"@yarnpkg/cli-dist@{3 if re.search(r'(?m)^  version: [4-6]$', lock) else 4}"
    newest = 10 if node.major < 22 else 99
    if declared and 9 <= int(declared[2]) <= newest:
        return declared[0]  # Any other would try to download this one when an agent starts it.
    lock_format = re.search(r"lockfileVersion: ['\"]?(\d+)", lock)
    return f"pnpm@{_PNPM_FOR_LOCK.get(lock_format[1] if lock_format else '', '10')}"


def _is_berry(inputs: InstallInputs) -> bool:
    """Whether the lock file is from yarn 2 or later."""
    return "\n__metadata:" in inputs.lock.get("yarn.lock", "")


@cache
def _major_version(executable: Path) -> int:
    answer = _run([str(executable), "--version"], Path("/"), Node(executable, 0), {})
    return int(answer.lstrip("v").partition(".")[0])


@cache
def _registry(node: Node) -> str:
    answer = _run(["npm", "config", "get", "registry"], Path("/"), node, {})
    return answer.strip().rstrip("/") + "/"


def _run(
    argv: Sequence[str],
    folder: Path,
    node: Node,
    defaults: Mapping[str, str],
    programs: Sequence[Path] = (),
) -> str:
    """Run a command with no keys but those for registries, as installs run third-party code."""
    variables = dict(defaults) | {
        name: value
        for name, value in os.environ.items()
        if _REGISTRY_VARIABLES.fullmatch(name)
        or not (_SECRET.fullmatch(name) or _EXCLUDED_VARIABLES.fullmatch(name))
    }
    search_path = [*map(str, [*programs, node.executable.parent]), *os.get_exec_path()]
    variables |= {"PATH": os.pathsep.join(search_path), "CI": "true"}
    secrets = (value for name, value in os.environ.items() if _SECRET.fullmatch(name))
    return run_step(argv, folder, variables, [value for value in secrets if len(value) > 3])
