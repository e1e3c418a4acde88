"""Sets a run up. Whatever can be refused is refused here, before any agent starts."""

from __future__ import annotations

from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from pytest_bakeoff.agents.agent import load_agents
from pytest_bakeoff.errors import BakeoffError, InputError
from pytest_bakeoff.formats.limits import MOST_TRIALS
from pytest_bakeoff.formats.settings import read_settings
from pytest_bakeoff.formats.text import printable
from pytest_bakeoff.plugin.announcer import Announcer
from pytest_bakeoff.plugin.channel import RemoteDispatch
from pytest_bakeoff.plugin.controller import Controller
from pytest_bakeoff.plugin.items import Trials
from pytest_bakeoff.plugin.page import require_room_for_page
from pytest_bakeoff.plugin.request import Request, read_request
from pytest_bakeoff.plugin.run_state import RunState
from pytest_bakeoff.preparation.harness import Harness
from pytest_bakeoff.session.benchmark import BenchmarkSession, PlannedTrial
from pytest_bakeoff.session.dispatcher import Dispatch, Dispatcher
from pytest_bakeoff.store.database import DEFAULT_DATABASE
from pytest_bakeoff.store.journal import Journal
from pytest_bakeoff.store.recorder import artifacts_folder
from pytest_bakeoff.workspace.eviction import shrink_cache, size_limit
from pytest_bakeoff.workspace.scratch import scratch_folder, scratch_root, sweep_abandoned

_UNFIT_MODES = {
    "each": "would pay for every trial once on each worker",
    "loadfile": "would put every trial on one worker",
    "loadscope": "would put every trial on one worker",
}


def start(config: pytest.Config) -> None:
    cleanup = ExitStack()
    config.add_cleanup(cleanup.close)
    try:
        _start(config, cleanup)
    except BakeoffError as error:
        raise pytest.UsageError(printable(str(error))) from None


def _start(config: pytest.Config, cleanup: ExitStack) -> None:
    from_controller = getattr(config, "workerinput", None)
    is_controller = from_controller is None
    request = read_request(config)
    if is_controller:
        _tune_xdist(config)
        cleanup.callback(shrink_cache, size_limit())
        cleanup.callback(sweep_abandoned)  # What a crashed worker left.
    shared_cache_dir = Path((from_controller or {}).get("bakeoff_notes", ""))
    # A worker on another machine, or with another cache, keeps its own.
    if not (shared_cache_dir.is_relative_to(scratch_root()) and shared_cache_dir.is_dir()):
        shared_cache_dir = cleanup.enter_context(scratch_folder())

    harness = Harness(
        request.sandbox,
        read_settings(request.folder, request.tasks.parent),
        plugins=_named_plugins(config),
    )
    harness.access_policy.seal(_run_state(request), "the run's own files")
    agents = load_agents(request.agents, harness.registry.presets)
    benchmark = BenchmarkSession(harness, agents, shared_cache_dir, request.rules)
    cleanup.callback(benchmark.task_store.close)
    benchmark.load_tasks(request.tasks, request.task_filter, check=is_controller)

    wanted = _wanted(config, benchmark, request)
    dispatch: Dispatch
    if from_controller is not None:
        dispatch = RemoteDispatch(from_controller["bakeoff_channel"])
        done = set(from_controller["bakeoff_done"])
    elif config.getoption("collectonly"):
        dispatch, done = Dispatcher(Journal(shared_cache_dir), {}), set()
    else:
        require_room_for_page(request)
        run_state = cleanup.enter_context(closing(RunState(benchmark, request, wanted)))
        dispatch, done = run_state.dispatcher, run_state.done
        config.pluginmanager.register(
            Controller(config, run_state, shared_cache_dir), "bakeoff-controller"
        )
        config.pluginmanager.register(Announcer(config, run_state), "bakeoff-announcer")
    everything = {planned.name for planned in benchmark.plan(request.trials)}
    trials = Trials(benchmark, request, dispatch, everything - wanted.keys() | done)
    config.pluginmanager.register(trials, "bakeoff-trials")


def _run_state(request: Request) -> list[Path]:
    """Earlier patches are in these, and agents.json may hold other agents' keys."""
    state = [request.db, artifacts_folder(request.db), request.folder / DEFAULT_DATABASE.parent]
    return [*state, request.agents, *filter(None, (request.results, request.html))]


def _tune_xdist(config: pytest.Config) -> None:
    mode = config.getoption("dist", "no")
    if mode in _UNFIT_MODES:
        raise InputError(f"--dist {mode} {_UNFIT_MODES[mode]}. Leave it out.")
    if config.getoption("maxschedchunk", 1) is None:
        config.option.maxschedchunk = 1  # Trials are long and uneven: hand them out singly.


def _named_plugins(config: pytest.Config) -> list[object]:
    """Modules loaded with ``-p``, or through pytest's entry point, that have hooks of ours."""
    return [
        plugin
        for plugin in config.pluginmanager.get_plugins()
        if any(name.startswith("bakeoff_") for name in getattr(plugin, "__dict__", ()))
    ]


def _wanted(
    config: pytest.Config, benchmark: BenchmarkSession, request: Request
) -> dict[str, PlannedTrial]:
    """The trials of this shard, by name, and of those the ones that positional arguments name."""
    if (
        size := len(benchmark.task_store.tasks) * len(benchmark.agents) * request.trials
    ) > MOST_TRIALS:
        raise InputError(
            f"that is {size:,} trials, and a run holds at most {MOST_TRIALS:,}. "
            "Ask for fewer, or split the tasks file."
        )
    plan = list(benchmark.plan(request.trials))
    # pytest itself would ignore positional arguments here, and run everything.
    names = {each.partition("::")[2]: each for each in config.getoption("file_or_dir") or []}
    if unknown := names.keys() - {name for each in plan for name in (each.name, each.task.id)}:
        raise InputError(
            f"{names[min(unknown)]!r} is not a trial. "
            f"Write {request.tasks.name}::TASK, or select with -k."
        )
    if request.shard:
        # By task: a shard then builds fewer environments, and is a fair comparison by itself.
        index, count = request.shard
        mine = set(sorted(task.id for task in benchmark.task_store.tasks)[index - 1 :: count])
        plan = [each for each in plan if each.task.id in mine]
    return {
        each.name: each for each in plan if not names or {each.name, each.task.id} & names.keys()
    }
