"""Running an installer or a build, outside the sandbox. Its errors end up in shared files."""

from __future__ import annotations

import re
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from pytest_bakeoff.errors import EnvironmentBuildError
from pytest_bakeoff.formats.text import last_lines

_PATIENCE_SECONDS = 3600
_NOISE = re.compile(r"^npm (warn|notice|error A complete log).*", re.MULTILINE)
# npm and yarn say whose script failed before all that the script printed.
_HEADING = re.compile(
    r"^npm (?:error|ERR!) path .*\n.* command failed$|^error .*: Command failed\.$", re.MULTILINE
)


def run_step(
    argv: Sequence[str], folder: Path, variables: Mapping[str, str], private: Iterable[str]
) -> str:
    """What it printed. Raises EnvironmentBuildError, with no address and no ``private`` word."""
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
            timeout=_PATIENCE_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise EnvironmentBuildError(f"{Path(argv[0]).name} did not finish: {error}") from None
    if finished.returncode:
        output = _fit_to_share(_NOISE.sub("", f"{finished.stdout}\n{finished.stderr}"), private)
        ending = last_lines(output, 25)
        headings = [each for each in _HEADING.findall(output) if each not in ending]
        explanation = "\n".join([*headings, ending])
        raise EnvironmentBuildError(explanation or f"exit code {finished.returncode}")
    return finished.stdout


def _fit_to_share(output: str, private: Iterable[str]) -> str:
    hosts = re.findall(r"://(?:[^/\s]*@)?([\w.-]{4,})", output)
    output = re.sub(r"[\w+]+://[^\s`'\")]+", "<address>", output)
    for word in sorted({*hosts, *private} - {""}, key=len, reverse=True):
        # A short one would match within ordinary words.
        pattern = re.escape(word) if len(word) >= 8 else rf"(?<!\w){re.escape(word)}(?!\w)"
        output = re.sub(pattern, "<hidden>", output)
    return output
