"""What an agent is told. It is the same for every agent."""

from __future__ import annotations

from pytest_bakeoff.formats.results import Mode
from pytest_bakeoff.formats.tasks import Task

_FIX = """\
Resolve the following issue in the repository in the current directory, by editing its files.
Nobody will answer questions. Keep the existing tests passing.

{statement}
"""
QUESTIONS_FILE = "REPORTER_QUESTIONS.md"
_REPRODUCE = f"""\
Write a test that reproduces the following issue in the repository in the current directory.
It must fail now, because of the issue, and pass once the issue is resolved. Put it among the
project's tests, for the runner that they use, and do not mark it as skipped or expected to fail.
Do not resolve the issue: only test files are kept. Nobody will answer questions now. If the issue
lacks something that you need, write one question a line in {QUESTIONS_FILE}.

{{statement}}
"""


def prompt_for(task: Task, mode: Mode = "fix") -> str:
    return (_FIX if mode == "fix" else _REPRODUCE).format(statement=task.statement)
