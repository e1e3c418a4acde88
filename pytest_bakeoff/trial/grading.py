"""Running a task's tests on a tree. Validation, controls and trials all come through here."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial

from pytest_bakeoff.formats.tasks import Task
from pytest_bakeoff.formats.text import last_lines, one_line
from pytest_bakeoff.runners.base import PASSING, Bench, Selection, SuiteRun, file_of
from pytest_bakeoff.runners.exit_code import run_commands
from pytest_bakeoff.sandbox.base import Finished
from pytest_bakeoff.trial.prepared import PreparedTask, Room
from pytest_bakeoff.workspace.objects import ObjectStore
from pytest_bakeoff.workspace.scratch import scratch_folder

REPRO, REGRESSION = "repro_command", "regression_command"
LEAST_PATIENCE = 45


def patience_after(*references: SuiteRun) -> float:
    """How long tests may go without progress, given how they ran with a known good fix."""
    return max(LEAST_PATIENCE, *(10 * run.longest_silence for run in references))


def run_tests(
    prepared: PreparedTask,
    tree: str,
    selection: Selection,
    *,
    store: ObjectStore | None = None,
    patience: float = math.inf,
) -> SuiteRun:
    return _on_bench(
        prepared, store, tree, patience, lambda bench: prepared.runner.run(bench, selection)
    )


def run_graded(
    prepared: PreparedTask,
    tree: str,
    *,
    store: ObjectStore | None = None,
    patience: float = math.inf,
    stop_early: bool = True,
) -> SuiteRun:
    """Run all that grades the task: its listed tests, then its commands."""
    task = prepared.task
    run = SuiteRun(started=True, completed=True)
    if listed := [*task.fail_to_pass, *task.pass_to_pass]:
        files = list(dict.fromkeys(map(file_of, listed)))
        selection = Selection(files, decisive=task.fail_to_pass, stop_early=stop_early)
        run = run_tests(prepared, tree, selection, store=store, patience=patience)
    if commands := {
        name: getattr(task, name) for name in (REPRO, REGRESSION) if getattr(task, name)
    }:
        work = partial(run_commands, commands=commands)
        run = run.joined(_on_bench(prepared, store, tree, patience, work))
    return run


def hidden_tests(task: Task) -> list[str]:
    return [*task.fail_to_pass, *([REPRO] if task.repro_command else [])]


def regression_tests(task: Task) -> list[str]:
    return [*task.pass_to_pass, *([REGRESSION] if task.regression_command else [])]


def not_passed(tests: Sequence[str], run: SuiteRun) -> list[str]:
    """A test that did not report has not passed."""
    return [
        test
        for test in tests
        if not (found := matching(test, run.statuses))
        or any(run.statuses[name] not in PASSING for name in found)
    ]


def matching(test: str, reported: Collection[str]) -> list[str]:
    """The tests that an id stands for. A file, a class or an id cut short stands for several."""
    if test in reported:
        return [test]
    cut_short = test.count("[") > test.count("]")
    prefixes = (test,) if cut_short else (f"{test}[", f"{test}::")
    return [name for name in reported if name.startswith(prefixes)]


def _on_bench(
    prepared: PreparedTask,
    store: ObjectStore | None,
    tree: str,
    patience: float,
    work: Callable[[Bench], SuiteRun],
) -> SuiteRun:
    """Lay the tree out, build it, and hand it to ``work``."""
    store, spec = store or prepared.trees.store, prepared.spec
    with scratch_folder() as folder:
        # Enough of a repository for tests that ask git for the top folder or the list of files.
        git_dir = folder / "repo/.git"
        ObjectStore.create(git_dir, object_format=store.object_format)
        store.export(tree, git_dir.parent, index=git_dir / "index")
        room = prepared.furnish(folder)
        if command := _build_command(prepared, room, store, tree):
            # A compiler may be silent for as long as it likes.
            finished = _execute(prepared, room, math.inf, ["/bin/sh", "-c", command], {})
            if finished.exit_code or finished.exceeded:
                return _unbuilt(command, finished)
        execute = partial(_execute, prepared, room, patience)
        return work(Bench(room.checkout, room.exchange, execute, spec.folder, spec.test_command))


def _build_command(prepared: PreparedTask, room: Room, store: ObjectStore, tree: str) -> str | None:
    if command := prepared.spec.build_command:
        return prepared.in_project_dir(command)
    rebuild = room.activation.rebuild
    if rebuild and any(map(rebuild.is_input, store.changed_paths(prepared.trees.base, tree))):
        return rebuild.command
    return None


def _execute(
    prepared: PreparedTask,
    room: Room,
    patience: float,
    argv: Sequence[str],
    variables: Mapping[str, str],
) -> Finished:
    settings = prepared.harness.settings
    job = room.job(argv, variables, settings.test_timeout)
    access = replace(job.access, hosts=prepared.allowances.hosts)
    return prepared.harness.sandbox.run(
        replace(job, access=access, limits=settings.test_limits, patience=patience)
    )


def _unbuilt(command: str, finished: Finished) -> SuiteRun:
    first_error = re.search(r"(?im)^.*\berror\b.*:.*", finished.output)
    cause = first_error[0] if first_error else last_lines(finished.output, 3)
    ending = finished.exceeded or f"exit code {finished.exit_code}"
    reason = f"the build failed ({ending}): {one_line(cause, 400)}"
    return SuiteRun(
        unbuilt=reason,
        exceeded=finished.exceeded,
        log=f"$ {command}\n{finished.output}\n[{reason}]\n",
        seconds=finished.seconds,
    )
