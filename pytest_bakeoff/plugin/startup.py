"""Set up a run. Bad input is refused here, before any agent starts."""

from __future__ import annotations

import sys
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from types import ModuleType

import pytest

from pytest_bakeoff.agents.agent import load_agents
from pytest_bakeoff.errors import BakeoffError, InputError
from pytest_bakeoff.formats.results import Result
from pytest_bakeoff.formats.text import printable
from pytest_bakeoff.plugin.controller import Controller
from pytest_bakeoff.plugin.html_report import check_html_path
from pytest_bakeoff.plugin.option_parsing import parse_options
from pytest_bakeoff.plugin.progress import ProgressReporter
from pytest_bakeoff.plugin.remote_dispatcher import RemoteDispatcher
from pytest_bakeoff.plugin.worker import Worker
from pytest_bakeoff.preparation.harness import Harness
from pytest_bakeoff.reports.runs import require_one_mode
from pytest_bakeoff.session.benchmark import BenchmarkSession
from pytest_bakeoff.session.dispatcher import DispatcherProtocol
from pytest_bakeoff.session.options import RunOptions
from pytest_bakeoff.session.run_state import RunState
from pytest_bakeoff.store.database import DEFAULT_DATABASE
from pytest_bakeoff.store.recorder import artifacts_folder
from pytest_bakeoff.store.sources import Warn, load_run
from pytest_bakeoff.workspace.cache import cache_root
from pytest_bakeoff.workspace.disk_space import explaining_full_disk
from pytest_bakeoff.workspace.eviction import shrink_cache, size_limit
from pytest_bakeoff.workspace.scratch import scratch_folder, scratch_root, sweep_abandoned

# With any of these, pytest prints a list and runs no test.
_LISTING_OPTIONS = (
    "collectonly",
    "setupplan",
    "setuponly",
    "showfixtures",
    "show_fixtures_per_test",
    "markers",
    "cacheshow",
)
_UNSUPPORTED_DIST_MODES = {
    "each": "would pay for every trial once on each worker",
    "loadfile": "would put every trial on one worker",
    "loadscope": "would put every trial on one worker",
}


def start(config: pytest.Config) -> None:
    """Check the input and register the run's plugins. Raise UsageError for bad input."""
    cleanup = ExitStack()
    config.add_cleanup(cleanup.close)
    try:
        with explaining_full_disk(cache_root()):
            _start(config, cleanup)
    except BakeoffError as error:
        raise pytest.UsageError(printable(str(error))) from None


def _start(config: pytest.Config, cleanup: ExitStack) -> None:
    worker_input = getattr(config, "workerinput", None)
    is_controller = worker_input is None
    list_only = any(config.getoption(name, None) for name in _LISTING_OPTIONS)
    if config.getoption("setuponly", False):
        config.option.setupplan = True  # Fixtures need a checkout, so they are listed, not called.
    options = parse_options(config)
    if is_controller:
        _configure_xdist(config)
    if is_controller and not list_only:
        cleanup.callback(shrink_cache, size_limit())
        cleanup.callback(sweep_abandoned)  # What a crashed worker left.
    shared_cache_dir = Path((worker_input or {}).get("bakeoff_shared_cache_dir", ""))
    # A worker on another machine, or with another cache, keeps its own.
    if not (shared_cache_dir.is_relative_to(scratch_root()) and shared_cache_dir.is_dir()):
        shared_cache_dir = cleanup.enter_context(scratch_folder())

    harness = _create_harness(config, options)
    agents = load_agents(options.agents, harness.registry.presets)
    benchmark = BenchmarkSession(
        harness, agents, shared_cache_dir, options.trial_options, options.invocation_dir
    )
    cleanup.callback(benchmark.task_store.close)
    benchmark.load_tasks(options.tasks, options.task_filter, check=is_controller)

    in_shard = benchmark.select(options)
    wanted = _named_trials(config, benchmark, options)
    selected = {each.name: each for each in in_shard if each.name in wanted}
    dispatcher: DispatcherProtocol | None
    done: set[str]
    if list_only:
        dispatcher, done = None, set()
    elif worker_input is not None:
        dispatcher = RemoteDispatcher(worker_input["bakeoff_channel"])
        done = set(worker_input["bakeoff_done"])
    else:
        check_html_path(options)
        baseline = _load_baseline(options, benchmark.loader.warnings.append)
        # pytest's terminal reporter does not exist yet.
        benchmark.try_checks(selected.values(), partial(print, file=sys.stderr))
        run_state = cleanup.enter_context(closing(RunState(benchmark, options, selected)))
        dispatcher, done = run_state.dispatcher, run_state.done
        controller = Controller(config, run_state, baseline, shared_cache_dir)
        config.pluginmanager.register(controller, "bakeoff-controller")
        config.pluginmanager.register(ProgressReporter(config, run_state), "bakeoff-progress")
    worker = Worker(benchmark, options, dispatcher, wanted, selected.keys() - done)
    config.pluginmanager.register(worker, "bakeoff-worker")


def _create_harness(config: pytest.Config, options: RunOptions) -> Harness:
    """Return a harness that has pytest's plugins, and hides the run's files from agents."""
    manager = config.pluginmanager
    plugins = [plugin for _, plugin in manager.list_name_plugin() if _may_have_hooks(plugin)]
    harness = Harness(options.sandbox, plugins=plugins)
    # pytest does not load the "bakeoff" entry points itself.
    for plugin in harness.registry.plugins:
        if hasattr(plugin, "pytest_bakeoff_result") and not manager.is_registered(plugin):
            manager.register(plugin)
    harness.access_policy.seal(_private_paths(options), "the run's own files")
    return harness


def _may_have_hooks(plugin: object) -> bool:
    if isinstance(plugin, ModuleType):
        return not plugin.__name__.startswith("_pytest.")
    return any(name.startswith(("bakeoff_", "pytest_bakeoff_")) for name in dir(plugin))


def _private_paths(options: RunOptions) -> list[Path]:
    """Return the run's files: they hold earlier patches, and agents.json may hold keys."""
    state_dir = options.invocation_dir / DEFAULT_DATABASE.parent
    paths = [options.db, artifacts_folder(options.db), state_dir, options.agents]
    return [*paths, *filter(None, (options.results, options.html))]


def _load_baseline(options: RunOptions, warn: Warn) -> list[Result] | None:
    if not options.baseline:
        return None
    baseline = load_run(options.baseline, options.db, warn)
    require_one_mode([options.trial_options.mode, *(result.mode for result in baseline)])
    return baseline


def _configure_xdist(config: pytest.Config) -> None:
    mode = config.getoption("dist", "no")
    if mode in _UNSUPPORTED_DIST_MODES:
        raise InputError(f"--dist {mode} {_UNSUPPORTED_DIST_MODES[mode]}. Leave it out.")
    if config.getoption("maxschedchunk", 1) is None:
        config.option.maxschedchunk = 1  # Trials are long and uneven: hand them out singly.


def _named_trials(
    config: pytest.Config, benchmark: BenchmarkSession, options: RunOptions
) -> set[str]:
    """Return the names of the trials that positional arguments select, or else of all."""
    # pytest itself would ignore positional arguments here, and run everything.
    names = {each.partition("::")[2]: each for each in config.getoption("file_or_dir") or []}
    known = (name for each in benchmark.plan(options.trials) for name in (each.name, each.task.id))
    if names and (unknown := names.keys() - known):
        raise InputError(
            f"{names[min(unknown)]!r} is not a trial. "
            f"Write {options.tasks[0].name}::TASK, or select with -k."
        )
    return {
        each.name
        for each in benchmark.plan(options.trials)
        if not names or each.name in names or each.task.id in names
    }
