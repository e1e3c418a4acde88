"""Have an agent turn a bug report into a test, and prove that the test fails.

The verdict is reproduced (exit 0), or not-reproduced or inconclusive (exit 1).
Only the agent's test files are kept. The repository is only read.

example:
  gh issue view 123 --json title,body,comments > issue.json
  bakeoff reproduce . --issue issue.json --agents agents.json -o reproduction
"""

from __future__ import annotations

import argparse
import json
from pathlib import Path

from pytest_bakeoff.agents.agent import Agent, load_agents
from pytest_bakeoff.cli.arguments import file_path
from pytest_bakeoff.cli.progress import note
from pytest_bakeoff.cli.validating import settings_for
from pytest_bakeoff.errors import InputError, suggest
from pytest_bakeoff.formats.records import digest
from pytest_bakeoff.formats.tasks import Task, read_tasks, write_tasks
from pytest_bakeoff.formats.text import without_credentials
from pytest_bakeoff.formats.trajectory import TRAJECTORY_FILE
from pytest_bakeoff.formats.writing import explaining_write_errors, replace_file
from pytest_bakeoff.preparation.harness import Harness
from pytest_bakeoff.reproduce import rendering
from pytest_bakeoff.reproduce.bug_report import read_report
from pytest_bakeoff.reproduce.reproduction import Reproduction, reproduce_report
from pytest_bakeoff.sandbox.process import stopping_on_interrupt
from pytest_bakeoff.store.database import DEFAULT_DATABASE
from pytest_bakeoff.trial.exposure import refuse_exposure
from pytest_bakeoff.validation.rejection import Rejection
from pytest_bakeoff.validation.validator import validate
from pytest_bakeoff.workspace.source import SourceRepository

_ARTIFACTS = ("prompt.md", "output.txt", "patch.diff", "tests.log", TRAJECTORY_FILE)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("repo", metavar="REPO", help="a path or a URL")
    for flag, meaning in (
        ("--issue", "the report: text, Markdown, or JSON from `gh issue view`"),
        ("--agents", "the agents, as for `bakeoff run`"),
    ):
        parser.add_argument(flag, required=True, type=file_path, metavar="FILE", help=meaning)
    parser.add_argument("--agent", metavar="NAME", help="which of them, if there are several")
    parser.add_argument(
        "-o",
        "--output",
        type=file_path,
        default=Path("reproduction"),
        metavar="DIR",
        help="where the patch and the reports go (default: reproduction)",
    )
    parser.add_argument("--json", action="store_true", help="print JSON instead of text")
    parser.add_argument("--rev", default="HEAD", help="the commit to test (default: HEAD)")
    parser.add_argument(
        "--sandbox", default="auto", metavar="NAME", help="default: the strongest that works here"
    )
    parser.add_argument(
        "--save-task",
        type=file_path,
        metavar="FILE",
        help="add a reproduced report to this tasks file, as an open-limitation task",
    )


def run(arguments: argparse.Namespace) -> int:
    report = read_report(arguments.issue)
    source = SourceRepository(arguments.repo)
    source.refresh()
    task = _task(source, arguments.rev, report)
    harness = Harness(arguments.sandbox, settings_for(source))
    agent = _choose(load_agents(arguments.agents, harness.registry.presets), arguments.agent)
    folder, tasks_file = arguments.output, arguments.save_task
    _tasks_in(tasks_file)
    _clear(folder)
    private = [arguments.agents, DEFAULT_DATABASE.parent, *filter(None, [tasks_file])]
    harness.access_policy.seal(private, "the run's own files")
    refuse_exposure(agent, harness.access_policy)

    def keep(artifacts: dict[str, str]) -> None:
        for name, text in artifacts.items():
            replace_file(folder / name, [text.encode(errors="backslashreplace").decode()])

    note(f"{agent.name} is to reproduce the report on {task.base_commit[:12]}.")
    with stopping_on_interrupt():
        reproduction = reproduce_report(task, agent, harness, keep)
        as_json = json.dumps(rendering.report_json(reproduction), indent=2)
        print(
            as_json if arguments.json else "\n".join(rendering.terminal_lines(reproduction, folder))
        )
        keep(
            {
                rendering.PATCH_FILE: reproduction.conclusion.patch,
                "report.json": as_json + "\n",
                "report.md": "\n".join(rendering.markdown_lines(reproduction)) + "\n",
            }
        )
        if reproduction.conclusion.verdict != "reproduced":
            return 1
        return _save(reproduction, harness, tasks_file) if tasks_file else 0


def _task(source: SourceRepository, revision: str, report: str) -> Task:
    commit = source.resolve(revision)
    return Task(
        id=f"{source.name}-report-{digest(report)[:8]}",
        type="open-limitation",
        repo=str(source.work_tree or source.location),
        base_commit=commit,
        base_date=source.commit_date(commit).isoformat(),
        statement=report,
        statement_source="issue",
    )


def _choose(agents: list[Agent], name: str | None) -> Agent:
    by_name = {each.name: each for each in agents if not each.preset.needs_solution}
    if not by_name:
        raise InputError("gold needs a known fix, and a report has none. Add another agent.")
    if name is None:
        real = [each for each in by_name.values() if each.config.preset != "noop"]
        if len(real) > 1:
            raise InputError(f"there are several agents. Give --agent: {', '.join(by_name)}.")
        name = real[0].name if real else min(by_name)
    if name not in by_name:
        raise InputError(f"--agent: {name!r} cannot write a test. {suggest(name, by_name)}")
    return by_name[name]


def _clear(folder: Path) -> None:
    """Remove an earlier reproduction's files, and refuse to overwrite any others."""
    names = (*_ARTIFACTS, rendering.PATCH_FILE, "report.md", "report.json")
    with explaining_write_errors(folder):
        folder.mkdir(parents=True, exist_ok=True)
        taken = [folder / name for name in names if (folder / name).exists()]
        if taken and not (folder / rendering.PATCH_FILE).exists():
            raise InputError(f"{taken[0]} would be overwritten. Name another folder with -o.")
        for path in taken:
            path.unlink()
        (folder / rendering.PATCH_FILE).touch()


def _tasks_in(path: Path | None) -> list[Task]:
    has_tasks = path is not None and path.exists() and path.stat().st_size
    return [task for _, task in read_tasks(path)] if path and has_tasks else []


def _save(reproduction: Reproduction, harness: Harness, path: Path) -> int:
    task = validate(reproduction.task, harness)
    if isinstance(task, Rejection):
        note(f"No task is saved, as it is not valid ({task.reason}): {task.detail}")
        return 1
    task.repo = without_credentials(task.repo)
    write_tasks(path, [*(each for each in _tasks_in(path) if each.id != task.id), task])
    note(f"Saved as {task.id} in {path}.")
    return 0
