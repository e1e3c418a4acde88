"""The folder that grades a checkout in another harness: scripts/grade.py, and what it reads."""

from __future__ import annotations

import hashlib
import json
import posixpath
import shutil
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from pytest_bakeoff.exchange.eligibility import LeftOut
from pytest_bakeoff.exchange.packing import archive, copy_script
from pytest_bakeoff.formats.tasks import Task
from pytest_bakeoff.grading.restoring import restore
from pytest_bakeoff.grading.running import REGRESSION, REPRO, hidden_tests, regression_tests
from pytest_bakeoff.languages.python.runner.pytest_runner import LOADED_UNASKED, RUNNER_MODULE
from pytest_bakeoff.languages.runner import RunnerContext, Selection
from pytest_bakeoff.languages.test_ids import file_of
from pytest_bakeoff.preparation.prepared_task import PreparedTask
from pytest_bakeoff.sandbox.base import Finished
from pytest_bakeoff.workspace.scratch import scratch_folder


def checks_of(task: Task, label: Callable[[str], str]) -> dict[str, list[str]]:
    """Tests that get the same label are one check, which needs them all to pass."""
    checks: dict[str, list[str]] = {}
    for test in (*hidden_tests(task), *regression_tests(task)):
        checks.setdefault(label(test), []).append(test)
    return checks


def write_grader(
    prepared: PreparedTask,
    context: Path,
    folder: Path,
    checks: Mapping[str, list[str]],
    *,
    seconds: float,
    stop_early: bool,
) -> None:
    task, trees, build = prepared.task, prepared.trees, prepared.spec.build_command
    folder.mkdir(parents=True)
    put_back = _paths_put_back(prepared)
    hidden = put_back.intersection(trees.store.changed_paths(trees.base, trees.with_both))
    with scratch_folder() as scratch:
        checkout = scratch / "repo"
        trees.store.export(trees.with_both, checkout)
        pytest, written = _rehearse(prepared, checkout, folder, stop_early)
        hidden |= written
        present = hidden & {*trees.store.files(trees.with_both), *written}
        (folder / "hidden.tar").write_bytes(archive(checkout, present))
    plan = {
        "archive": hashlib.sha256((context / "repo.tar").read_bytes()).hexdigest(),
        "seconds": seconds,
        "variables": prepared.spec.test_env,
        "build": build and prepared.in_project_dir(build),
        "commands": {name: line for name in (REPRO, REGRESSION) if (line := getattr(task, name))},
        "test_folders": _test_folders(prepared),
        "spared": sorted(trees.solution_paths - put_back),
        "hidden": sorted(hidden),
        "put_back": sorted(put_back | hidden),
        "pytest": pytest,
        "checks": checks,
    }
    (folder / "plan.json").write_text(json.dumps(plan, indent=1))
    copy_script("grade.py", folder)


def _paths_put_back(prepared: PreparedTask) -> set[str]:
    """What a trial would put back after a patch that deleted everything."""
    trees, runner, store = prepared.trees, prepared.runner, prepared.trees.store
    graded = restore(prepared, store, store.git("mktree").decode().strip())
    paths = {*graded.edited_tests, *trees.test_paths}
    if prepared.task.fail_to_pass:
        for path in filter(
            runner.is_config_file, {*store.files(trees.base), *store.files(trees.with_both)}
        ):
            content = store.read(trees.with_both, path)
            # A file that pytest shares with other tools stays as the patch left it.
            if content is None or runner.runner_config(path, content) == content:
                paths.add(path)
    return paths


def _test_folders(prepared: PreparedTask) -> list[str]:
    folders = {
        posixpath.dirname(path) for path in prepared.trees.store.files(prepared.trees.with_both)
    }
    return sorted(f"{each}/" for each in folders if prepared.layout.is_among_tests(f"{each}/_"))


def _rehearse(
    prepared: PreparedTask, checkout: Path, folder: Path, stop_early: bool
) -> tuple[dict[str, Any] | None, set[str]]:
    """Let the runner set up a trial's run, and note its orders where it would start pytest.

    Also returns the files that the run needs added to the checkout.
    """
    task = prepared.task
    if not (listed := [*task.fail_to_pass, *task.pass_to_pass]):
        return None, set()
    noted: dict[str, Any] = {}

    def note(argv: Sequence[str], variables: Mapping[str, str]) -> Finished:
        orders_file = Path(argv[-1])
        noted.update(orders=json.loads(orders_file.read_text()), variables=dict(variables))
        orders_file.unlink()
        return Finished(exit_code=0, stdout="", stderr="", seconds=0)

    prepared.runner.run(
        RunnerContext(checkout, folder, note, prepared.spec.folder, prepared.spec.test_command),
        Selection(
            [*dict.fromkeys(map(file_of, listed))],
            hidden_tests=task.fail_to_pass,
            stop_early=stop_early,
        ),
    )
    if not noted:
        raise LeftOut("none of the files of its tests exists.")
    orders = noted["orders"]
    del orders["key"], orders["report"]
    arguments, written = orders["arguments"], {orders["canary_file"]} - {None}
    position = arguments.index("-c") + 1
    configuration = Path(arguments[position])
    if configuration.is_relative_to(checkout) and "pytest" not in configuration.name:
        # pytest reads a copy of a shared file, whatever the patch has done to the original.
        copy = shutil.copy(configuration, configuration.with_name(f".graded-{configuration.name}"))
        arguments[position] = str(copy)
        written.add(Path(copy).relative_to(checkout).as_posix())
    orders["arguments"] = [
        argument.replace(str(checkout), "<checkout>").replace(str(folder), "<grader>")
        for argument in arguments
    ]
    patterns = {"loaded_unasked": LOADED_UNASKED.pattern, "runner_module": RUNNER_MODULE.pattern}
    return noted | patterns, written
