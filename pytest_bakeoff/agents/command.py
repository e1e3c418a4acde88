"""An agent that is a shell command."""

from __future__ import annotations

import os
import re
import shlex
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from pytest_bakeoff.agents import template
from pytest_bakeoff.agents.base import Assignment, Failure, Launch, Preset, Usage
from pytest_bakeoff.agents.cli_preset import read_file
from pytest_bakeoff.agents.error_tail import (
    blocked_by_sandbox,
    missing_program,
    prompt_too_long,
    provider_error,
)
from pytest_bakeoff.agents.mcp_config import write_mcp_config
from pytest_bakeoff.agents.programs import find_program
from pytest_bakeoff.agents.trajectory_file import read_steps, read_totals
from pytest_bakeoff.formats.agents import AgentConfig
from pytest_bakeoff.formats.trajectory import TRAJECTORY_FILE, Step
from pytest_bakeoff.sandbox.base import Finished
from pytest_bakeoff.sandbox.installations import installation_of, programs_named_in, shebang

_WORD = r"""(?:[^\s'"\\;&|<>()`$]|\\.|'[^']*'|"(?:[^"`$\\]|\\.)*")+"""
_PROGRAM = re.compile(rf"\s*(?:\w+=(?:{_WORD})?[ \t]+)*(?:exec[ \t]+)?({_WORD})(?=[\s;&|<>]|$)")
_INTERPRETER = re.compile(r"(^|/)(python[\d.]*|node|(ba|z|da)?sh|ruby|perl)$")
_SCRIPT = re.compile(rf"(?:[ \t]+-[uBIEx]+)*[ \t]+(?!-)({_WORD})")
# The shell's own versions take arguments of any length.
_BUILT_IN = frozenset({"[", "cd", "command", "echo", "false", "kill", "printf", "test", "true"})


class ShellCommand(Preset):
    name = "command"
    takes_mcp = True

    def check(self, config: AgentConfig) -> str | None:
        if config.program or config.args:
            return "'program' and 'args' belong to presets. Write them into the 'command'."
        try:
            used = template.placeholders(config.command or "")
        except ValueError as error:
            return str(error)
        if "model" in used and config.model is None:
            return "the command uses {model}, but the agent has no 'model'. Add one."
        if config.mcp and "mcp_config" not in used:
            return (
                "it has 'mcp', but its command would never see the servers. "
                "Pass {mcp_config}, the path of a file that lists them."
            )
        return None

    def paths(self, config: AgentConfig, folder: Path) -> list[Path]:
        command = _resolve_program(config.command or "", folder)
        files = _files_named_in(command, folder)
        programs = [*programs_named_in(command), *filter(_is_script_or_program, files)]
        return [*files, *(path for program in programs for path in installation_of(program))]

    def launch(self, assignment: Assignment) -> Launch:
        config = assignment.config
        values = {
            # No argument or variable can hold a NUL.
            "prompt": assignment.prompt.replace("\0", "\u2400"),
            "prompt_file": str(assignment.prompt_file),
            "repo": str(assignment.checkout),
            "model": config.model or "",
            "agents_dir": str(assignment.config_folder),
            "trajectory_file": str(assignment.prompt_file.with_name(TRAJECTORY_FILE)),
        }
        if "mcp_config" in template.placeholders(config.command or ""):
            values["mcp_config"] = write_mcp_config(assignment)
        command = _resolve_program(
            config.command or "", assignment.config_folder, assignment.checkout
        )
        script = assignment.prompt_file.with_name("command.sh")
        script.write_text(template.fill(command, values), "utf-8", "surrogateescape", newline="")
        return Launch(["/bin/sh", str(script)])

    def usage(self, assignment: Assignment, finished: Finished) -> Usage:
        return read_totals(_trajectory_text(assignment) or "")

    def steps(self, assignment: Assignment, finished: Finished) -> list[Step] | None:
        text = _trajectory_text(assignment)
        if text is None:
            return None
        return read_steps(text) if text else []

    def failure(self, assignment: Assignment, finished: Finished) -> Failure | None:
        command, folder = assignment.config.command or "", assignment.config_folder
        absent = [
            name
            for name in _program_and_script(command, folder)
            if not (find_program(name, folder) or os.path.isfile(folder / name))
        ]
        # Whatever the exit code, which a pipe or a later command may have replaced.
        found = missing_program(finished, absent) or prompt_too_long(
            finished, assignment.prompt, template.placeholders(command)
        )
        if found and finished.could_not_start:
            return found
        if not found and finished.exit_code and not finished.exceeded:
            files = _files_named_in(_resolve_program(command, folder), folder)
            found = blocked_by_sandbox(finished, list(filter(_is_code, files))) or provider_error(
                finished, assignment.prompt
            )
        return found and replace(found, evidence="wording")


def program_of(command: str, folder: Path) -> str | None:
    """Return the command's first word, as a path if it was found. None if that is shell syntax."""
    first = _PROGRAM.match(_resolve_program(command, folder))
    return shlex.split(first[1])[0] if first else None


def _trajectory_text(assignment: Assignment) -> str | None:
    """Return what the command wrote to {trajectory_file}, or None if it does not use that."""
    if "trajectory_file" not in template.placeholders(assignment.config.command or ""):
        return None
    return read_file(assignment.prompt_file.parent, TRAJECTORY_FILE)


def _program_and_script(command: str, folder: Path) -> list[str]:
    """Return the command's first word, and its script if that word is an interpreter."""
    first = _PROGRAM.match(command)
    if first is None:
        return []
    words = [first[1]]
    if _INTERPRETER.search(first[1]) and (script := _SCRIPT.match(command, first.end())):
        words.append(script[1])
    return [shlex.split(word)[0].replace("{agents_dir}", str(folder)) for word in words]


def _files_named_in(command: str, folder: Path) -> list[Path]:
    words = []
    for word in re.findall(_WORD, command):
        with suppress(ValueError):
            words += shlex.split(word)
    # A word may be `--option=path`, or a quoted script with words of its own.
    words += [part for word in words for part in re.split(r"""[\s=;'"()]+""", word)]
    paths = (word.replace("{agents_dir}", str(folder)) for word in dict.fromkeys(words))
    return [Path(path) for path in paths if path.startswith("/") and os.path.isfile(path)]


def _is_script_or_program(path: Path) -> bool:
    return os.access(path, os.X_OK) or bool(shebang(path))


def _is_code(path: Path) -> bool:
    return _is_script_or_program(path) or path.suffix in (".py", ".sh", ".js", ".mjs", ".cjs")


def _resolve_program(command: str, folder: Path, checkout: Path | None = None) -> str:
    """Return the command with its first word replaced by the path that the user's shell would run.

    An interpreter's script that the checkout lacks is looked for beside agents.json.
    """
    first = _PROGRAM.match(command)
    if first is None or first[1] in _BUILT_IN:
        return command
    name, *scripts = _program_and_script(command, folder)
    rest = command[first.end() :]
    for script in scripts:
        found = _SCRIPT.match(rest)
        if (
            found
            and os.path.isfile(folder / script)
            and not (checkout and os.path.exists(checkout / script))
        ):
            rest = rest[: found.start(1)] + shlex.quote(str(folder / script)) + rest[found.end() :]
    program = find_program(name, folder)
    return command[: first.start(1)] + (shlex.join(program) if program else first[1]) + rest
