"""What an agent is told."""

from __future__ import annotations

from pytest_bakeoff.formats.agents import STATEMENT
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


def prompt_for(task: Task, mode: Mode = "fix", template: str | None = None) -> str:
    """Return the prompt for a task. ``template`` is the agent's own ``prompt``, if it has one."""
    if mode == "fix":
        template = template or _FIX
    else:
        # These instructions are the rules by which the agent is graded, so they always stay.
        template = _REPRODUCE.replace(STATEMENT, template or STATEMENT)
    return template.replace(STATEMENT, task.statement)
