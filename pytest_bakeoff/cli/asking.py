"""The options, progress and costs that ``rewrite`` and ``audit --judge`` share."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from pytest_bakeoff.agents.agent import Agent, load_agents
from pytest_bakeoff.authoring.asking import Asker
from pytest_bakeoff.authoring.budget import Budget, StoppedError
from pytest_bakeoff.authoring.forecast import forecast
from pytest_bakeoff.cli.arguments import dollar_amount, file_path
from pytest_bakeoff.cli.progress import note, status_line
from pytest_bakeoff.errors import InputError, suggest
from pytest_bakeoff.formats.tasks import Task
from pytest_bakeoff.formats.text import counted
from pytest_bakeoff.preparation.harness import Harness
from pytest_bakeoff.reports.formatting import money
from pytest_bakeoff.reports.spending import total_spending
from pytest_bakeoff.sandbox.process import stopping_on_interrupt, until_done
from pytest_bakeoff.store.answers import DEFAULT_ANSWERS, AnswerLog, Role
from pytest_bakeoff.store.database import DEFAULT_DATABASE
from pytest_bakeoff.trial.exposure import refuse_exposure

Outcome = TypeVar("Outcome")
_DEFAULT_AGENTS = Path("agents.json")


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--agents", type=file_path, metavar="FILE", help=f"default: {_DEFAULT_AGENTS}")
    add(
        "--max-cost",
        type=dollar_amount,
        metavar="USD",
        help="ask nothing more once this command has spent so much",
    )


def open_asker(
    name: str, arguments: argparse.Namespace, harness: Harness, private: Iterable[Path | None]
) -> Asker:
    """Return an asker for the named agent, which is not to read the ``private`` files.

    Whatever would keep it from running is refused here.
    """
    path = arguments.agents or _DEFAULT_AGENTS
    if not (arguments.agents or path.exists()):
        raise InputError(
            f"there is no {path} here. Give --agents, or make one with `bakeoff init`."
        )
    agent = _choose(load_agents(path, harness.registry.presets), name, path)
    if problem := agent.problem():
        raise agent.place.error(f"agent {name!r}: {problem}")
    hidden = [path, DEFAULT_ANSWERS.parent, *filter(None, private)]
    harness.access_policy.seal(hidden, "the command's own files")
    return Asker(agent, harness, AnswerLog(DEFAULT_ANSWERS), Budget(arguments.max_cost))


def ask_about(
    tasks: Sequence[Task],
    asker: Asker,
    role: Role,
    jobs: int,
    work: Callable[[Task], Outcome],
    on_done: Callable[[Task, Outcome], None],
) -> None:
    """Call ``work`` on each task until the budget stops it, and ``on_done`` in this thread."""
    if not tasks:
        return
    harness = asker.harness
    if asker.agent.files.found_in_folders or asker.agent.mcp:
        for task in tasks:
            source, languages = harness.source(task.repo), harness.registry.languages
            harness.access_policy.protect(task, source, languages)
        refuse_exposure(asker.agent, harness.access_policy)
    likely = forecast(asker, role, len(tasks), DEFAULT_DATABASE)
    note(
        f"Asking {asker.agent.name}, as {role}, about {counted(len(tasks), 'task')} "
        f"(sandbox: {harness.sandbox.name}). "
        + (likely or "The cost will be forecast from its first answer.")
    )
    jobs = min(jobs, asker.agent.config.max_parallel or jobs)
    with ThreadPoolExecutor(jobs) as pool, status_line() as set_status, stopping_on_interrupt():
        futures = {pool.submit(work, task): task for task in tasks}
        try:
            for done, future in enumerate(until_done(futures), start=1):
                if isinstance(future.exception(), StoppedError):
                    continue
                on_done(futures[future], future.result())
                set_status(f"{done:,} of {len(tasks):,}. {describe_spending(asker)}")
                if not likely and done < len(tasks):
                    likely = forecast(asker, role, len(tasks) - done, DEFAULT_DATABASE)
                    if likely:
                        note(likely)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


def describe_spending(asker: Asker) -> str:
    """Return a sentence on what this command has paid for."""
    answers = asker.budget.answers
    if not answers:
        return "Nothing was spent."
    return f"Cost: {money(total_spending(answers))}, for {counted(len(answers), 'answer')}."


def describe_stop(asker: Asker) -> list[str]:
    """Return a sentence on why the command stopped early, if it did."""
    reason = asker.budget.stop_reason
    return [f"Stopped: {reason}. The same command continues from here."] if reason else []


def _choose(agents: Sequence[Agent], name: str, path: Path) -> Agent:
    able = {each.name: each for each in agents if each.config.preset not in ("gold", "noop")}
    if name not in able:
        remedy = suggest(name, able) if able else "Add one: gold and noop cannot."
        raise InputError(f"{path} has no agent {name!r} that can write. {remedy}")
    return able[name]
