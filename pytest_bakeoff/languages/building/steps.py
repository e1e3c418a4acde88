"""Runs an installer or a build outside the sandbox, and redacts its errors."""

from __future__ import annotations

import re
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from pytest_bakeoff.errors import EnvironmentBuildError, says_out_of_space
from pytest_bakeoff.formats.text import last_lines
from pytest_bakeoff.workspace.disk_space import fullest_disk_error

_TIMEOUT_SECONDS = 3600
_NOISE = re.compile(r"^npm (warn|notice|error A complete log).*", re.MULTILINE)
# npm and yarn say whose script failed before all that the script printed.
_FAILED_SCRIPT_LINE = re.compile(
    r"^npm (?:error|ERR!) path .*\n.* command failed$|^error .*: Command failed\.$", re.MULTILINE
)


def run_step(
    argv: Sequence[str], folder: Path, variables: Mapping[str, str], private: Iterable[str]
) -> str:
    """Run a command and return its standard output.

    Raises EnvironmentBuildError if it fails. The message may be stored in a tasks file, so URLs,
    hosts and the ``private`` strings are removed from it.
    """
    try:
        finished = subprocess.run(
            argv,
            cwd=folder,
            # An address that is wrapped over two lines could not be taken out of a message.
            env={**variables, "UV_NO_WRAP": "1", "GIT_TERMINAL_PROMPT": "0"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_TIMEOUT_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise EnvironmentBuildError(f"{Path(argv[0]).name} did not finish: {error}") from None
    if finished.returncode:
        # An installer deletes what it has half written, so the disk may have room again.
        if says_out_of_space(finished.stdout + finished.stderr):
            raise fullest_disk_error(folder, Path.home())
        output = _redact(_NOISE.sub("", f"{finished.stdout}\n{finished.stderr}"), private)
        tail = last_lines(output, 25)
        script_lines = [each for each in _FAILED_SCRIPT_LINE.findall(output) if each not in tail]
        explanation = "\n".join([*script_lines, tail])
        raise EnvironmentBuildError(explanation or f"exit code {finished.returncode}")
    return finished.stdout


def _redact(output: str, private: Iterable[str]) -> str:
    """Replace URLs, their hosts and the private strings with placeholders."""
    hosts = re.findall(r"://(?:[^/\s]*@)?([\w.-]{4,})", output)
    output = re.sub(r"[\w+]+://[^\s`'\")]+", "<address>", output)
    for word in sorted({*hosts, *private} - {""}, key=len, reverse=True):
        # A short one would match within ordinary words.
        pattern = re.escape(word) if len(word) >= 8 else rf"(?<!\w){re.escape(word)}(?!\w)"
        output = re.sub(pattern, "<hidden>", output)
    return output
