"""The pytest plugin that selects and orders the tests, and reports their results."""

import gc
import importlib
import json
import os
import sys
import threading
import traceback
from pathlib import Path
from typing import Any, Callable, Dict, Generator, Iterator, List, Optional, Set

from .bytecode import BytecodeCache
from .canaries import with_canaries
from .directories import CollectedDirectories
from .django_support import move_database_files, stage_of
from .integrity import CallMonitor, RunnerMonitor, function_of
from .modules import imported_files
from .project_command import ProjectCommand
from .report import open_report
from .shadowing import hide_shadowing_modules
from .statuses import PASSING, Outcome, expects_failure, files_in_traceback, message_of
from .tracebacks import RepeatedErrors

# Turns off options that stop, repeat, reorder or distribute a run, or fail it on coverage.
OPTION_OVERRIDES = {
    "maxfail": 0,
    "lf": False,
    "failedfirst": False,
    "newfirst": False,
    "stepwise": False,
    "stepwise_skip": False,
    "stepwise_reset": False,
    "usepdb": False,
    "trace": False,
    "looponfail": False,
    "numprocesses": 0,
    "dist": "no",
    "distload": False,
    "tx": [],
    "reruns": 0,
    "force_reruns": None,
    "retries": 0,
    "count": 1,
    "cov_source": [],
    "cov_fail_under": None,
    "randomly_seed": 0,
    "randomly_reorganize": False,
    "random_order_enabled": False,
    "random_order_bucket": "none",
    "testmon": False,
}


def call_recorder(checkout: str, files: Set[str]) -> Callable[..., None]:
    """Return a profile function that adds called files to ``files``, except during imports."""

    def profile(frame: Any, event: str, argument: Any) -> None:
        path = frame.f_code.co_filename
        if event == "call" and path not in files and path.startswith(checkout):
            while frame and "importlib._bootstrap" not in frame.f_code.co_filename:
                frame = frame.f_back
            if frame is None:
                files.add(path)

    return profile


def select(ids: List[str], tests: Optional[List[str]], except_tests: List[str]) -> Set[str]:
    """Return the ids to run. ``tests`` is read as ``TestIdFormat.expand`` reads it."""
    chosen = set(ids)
    if tests is not None:
        prefixes: List[str] = []
        for test in set(tests) - chosen:
            is_cut_short = test.count("[") > test.count("]")
            prefixes += [test] if is_cut_short else [test + "::", test + "["]
        starts = tuple(prefixes)
        chosen = chosen.intersection(tests).union(each for each in ids if each.startswith(starts))
    return chosen.difference(except_tests)


def override_options(options: Any) -> None:
    for name, value in OPTION_OVERRIDES.items():
        if hasattr(options, name):
            setattr(options, name, value)


def read_file(path: str) -> Optional[bytes]:
    return Path(path).read_bytes() if os.path.isfile(path) else None


class Probe:
    """Reports on one run. ``params`` are those that ``PytestRunner`` wrote."""

    def __init__(self, params: Dict[str, Any], emit: Callable[..., None]) -> None:
        self.params, self.emit = params, emit
        self.checkout = os.getcwd()
        self.top = self.checkout + os.sep
        self.traced, self.hidden_tests = set(params["traced"]), set(params["hidden_tests"])
        self.hidden_files = {path: read_file(path) for path in params["first_files"]}
        self.session: Any = None
        self.has_collected = False
        self.directories = CollectedDirectories()
        self.bytecode = BytecodeCache(self.top, params["cache"]) if params["cache"] else None
        # Only a graded run is monitored.
        self.monitor: Optional[RunnerMonitor] = None
        self.calls: Dict[str, CallMonitor] = {}
        self.altered: Dict[str, str] = {}
        self.plugin_files: List[str] = []
        self.canaries: List[str] = []
        self.marked_in_unittest: Set[str] = set()
        self.outcome = Outcome()
        self.raised_by_test = False
        self.stop_after: Optional[str] = None
        self.hidden_test_failed = False

    def uses_django(self) -> bool:
        command = self.params["command"]
        return command["runner"] == "django" if command else "pytest_django" in sys.modules

    def portable(self, text: str) -> str:
        """Remove what differs between checkouts and pytest versions from an id or a message."""
        text = text.replace(self.checkout, "<checkout>").replace("::()::", "::")
        return text.encode("utf-8", "backslashreplace").decode()

    def id_of(self, nodeid: str) -> str:
        """Make a node id relative to the checkout's top, and not to the project's folder."""
        if self.params["project_dir"]:
            nodeid = self.params["project_dir"] + ("" if nodeid in ("", ".") else "/" + nodeid)
        return self.portable(nodeid)

    def file_of(self, node: Any) -> str:
        return self.id_of(node.nodeid).partition("::")[0]

    def selected(self, items: List[Any]) -> List[Any]:
        ids = [self.id_of(item.nodeid) for item in items]
        chosen = select(ids, self.params["tests"], self.params["except_tests"])
        return [item for index, item in enumerate(items) if ids[index] in chosen]

    def report_altered(self, part: str, path: str) -> None:
        """Report a change at once, since it may be undone or the process may end."""
        path = path[len(self.top) :] if path.startswith(self.top) else ""
        if self.altered.get(part) != path:
            self.altered[part] = path
            self.emit("altered", part=part, file=path)

    def report_plugin_file(self, path: str) -> None:
        if path not in self.plugin_files:
            self.plugin_files.append(path)
            self.emit("plugin", file=path[len(self.top) :])

    def pytest_load_initial_conftests(self, early_config: Any) -> Iterator[None]:
        if self.bytecode:
            self.bytecode.config = early_config
        if self.hidden_tests:
            self.monitor = RunnerMonitor(
                early_config, self.top, self.report_altered, self.report_plugin_file
            )
        override_options(early_config.known_args_namespace)
        yield

    def pytest_cmdline_main(self, config: Any) -> Iterator[None]:
        override_options(config.option)
        if self.params["targets"]:  # In place of any paths that the project's own arguments name.
            config.args = self.params["targets"]
        yield

    def pytest_sessionstart(self, session: Any) -> None:
        self.session = session
        self.emit("started")

    def pytest_make_collect_report(self, collector: Any) -> Generator[None, Any, None]:
        path = self.file_of(collector)
        self.emit("collecting", file=None if collector.nodeid in ("", ".") else path)
        if (
            self.monitor
            and not self.has_collected
            and (self.params["command"] or self.uses_django())
        ):
            # Settings and applications load first, and could replace the tests of such a module.
            for early in sorted(imported_files(self.top).intersection(self.hidden_files)):
                self.report_altered(early + " was imported before it was collected", "")
        self.has_collected = True
        if self.monitor and path in self.hidden_files and "::" not in collector.nodeid:
            self.monitor.check_everything()
            if read_file(self.top + path) != self.hidden_files[path]:
                self.report_altered("the content of " + path, "")
        result = yield
        if not result.excinfo:
            self.directories.remember(collector, result.get_result())
            self.emit("collecting", file=None)

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            path = self.file_of(report)
            self.hidden_test_failed = self.hidden_test_failed or path in self.hidden_files
            self.emit("unloadable", file=path, message=self.portable(message_of(report)))
        elif report.skipped:
            reason = self.portable(message_of(report))
            self.emit("skipped_file", file=self.file_of(report), message=reason)

    def pytest_itemcollected(self, item: Any) -> None:
        if self.file_of(item) in self.hidden_files:
            function = function_of(getattr(item, "function", None))
            if function:
                self.calls[self.id_of(item.nodeid)] = CallMonitor(function)

    def pytest_collection_modifyitems(self, items: List[Any]) -> Iterator[None]:
        yield
        ids = [self.id_of(item.nodeid) for item in items]
        items[:] = self.selected(items)
        if self.hidden_tests:
            self.hidden_tests |= select(ids, self.params["hidden_tests"], [])
            first = [item for item in items if self.file_of(item) in self.hidden_files]
            rest = [item for item in items if self.file_of(item) not in self.hidden_files]
            (first, early), (rest, late) = with_canaries(first, 2), with_canaries(rest, 1)
            items[:] = first + rest
            if self.uses_django():
                items.sort(key=stage_of)
                first.sort(key=stage_of)
            self.canaries = [item.nodeid for item in early + late]
            self.stop_after = (first[-1:] or items)[0].nodeid if items else None

    def pytest_collection_finish(self, session: Any) -> None:
        self.marked_in_unittest = {each.nodeid for each in session.items if expects_failure(each)}
        if self.monitor:
            self.monitor.include_new_modules()
            self.monitor.check_everything()
        if self.bytecode:
            self.bytecode.stop()
        if "pytest_django" in sys.modules:
            move_database_files(self.top)
        getattr(gc, "freeze", gc.enable)()
        gc.enable()

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.outcome = Outcome()
        if nodeid not in self.canaries:
            self.emit("running", test=self.id_of(nodeid))

    def pytest_runtest_call(self, item: Any) -> Iterator[None]:
        test = self.id_of(item.nodeid)
        if test in self.traced:
            yield from self.trace_call(test)
        elif self.monitor and test in self.hidden_tests:
            yield from self.monitor_call(self.monitor, item, test)
        else:
            yield
        # Canaries are at other places in the control run, which must see the same changes.
        if self.monitor and item.nodeid not in self.canaries:
            self.monitor.check_call_path()

    def trace_call(self, test: str) -> Iterator[None]:
        files: Set[str] = set()
        threading.setprofile(call_recorder(self.top, files))
        sys.setprofile(call_recorder(self.top, files))
        yield
        sys.setprofile(None)
        threading.setprofile(None)
        self.emit("called", test=test, files=sorted(path[len(self.top) :] for path in files))

    def monitor_call(self, monitor: RunnerMonitor, item: Any, test: str) -> Iterator[None]:
        def check() -> None:
            monitor.check_everything()
            monitor.check_call_path()
            monitor.check_assert_methods(getattr(item, "cls", None))

        call = self.calls.get(test)
        check()
        if call:
            call.start()
        yield
        tracer = call.stop() if call else ""
        if tracer.startswith(self.top):
            self.report_altered("sys.settrace", tracer)
        check()

    def pytest_runtest_makereport(self, item: Any, call: Any) -> Generator[None, Any, None]:
        # Other plugins replace the exception, or supply it.
        excinfo = call.excinfo
        result = yield
        files = files_in_traceback(excinfo) | files_in_traceback(call.excinfo)
        in_checkout = {path[len(self.top) :] for path in files if path.startswith(self.top)}
        self.raised_by_test = bool(in_checkout) and in_checkout == {self.file_of(item)}
        failed = not result.excinfo and result.get_result().failed
        if item.nodeid in self.canaries and failed:
            result.get_result().longrepr = "This canary test is meant to fail."
        elif call.excinfo and (failed or self.id_of(item.nodeid) in self.traced):
            steps = traceback.walk_tb(call.excinfo.tb)
            places = [(frame.f_code.co_filename, line or 0) for frame, line in steps]
            start = len(self.top)
            frames = [(path[start:], line) for path, line in places if path.startswith(self.top)]
            self.emit("raised", test=self.id_of(item.nodeid), frames=frames)

    def pytest_runtest_logreport(self, report: Any) -> None:
        self.outcome.add(report, report.nodeid in self.marked_in_unittest, self.raised_by_test)
        if report.when == "teardown":
            self.finish(report.nodeid)

    def finish(self, nodeid: str) -> None:
        test, status, message = self.id_of(nodeid), self.outcome.status(), self.outcome.message
        if status and nodeid in self.canaries:
            self.emit("canary", status=status, name=test)
        elif status:
            if test in self.hidden_tests and status not in PASSING:
                self.hidden_test_failed = True
            elif test in self.hidden_tests and not self.has_returned(test):
                self.report_altered(test.partition("[")[0] + " passed without returning", "")
            self.emit(
                "result", test=test, status=status, message=message and self.portable(message)
            )
        if self.hidden_test_failed and self.params["stop_early"] and nodeid == self.stop_after:
            self.session.shouldstop = "a hidden test failed, so the rest are left out"

    def has_returned(self, test: str) -> bool:
        """Whether a test's function ran to its end, or there is no way to tell."""
        if test not in self.calls:  # A doctest, for one, has no function.
            return True
        returned = self.calls[test].returned
        # That plugin calls the test in another process.
        return "pytest_forked" in sys.modules if returned is None else returned

    def pytest_sessionfinish(self) -> None:
        if self.monitor:
            self.monitor.include_new_modules()
            self.monitor.check_everything()
        self.emit("completed", altered={})


def declare_hooks(hookimpl: Any) -> None:
    """Mark the probe's hooks, which cannot be done until pytest may be imported."""
    outermost = hookimpl(hookwrapper=True, tryfirst=True)
    outermost(Probe.pytest_load_initial_conftests)
    outermost(Probe.pytest_cmdline_main)
    outermost(Probe.pytest_make_collect_report)
    outermost(Probe.pytest_collection_modifyitems)
    hookimpl(hookwrapper=True)(Probe.pytest_runtest_call)
    hookimpl(hookwrapper=True)(Probe.pytest_runtest_makereport)
    hookimpl(hookwrapper=True)(RepeatedErrors.pytest_runtest_makereport)
    # After fixtures are torn down, and have undone their patches.
    hookimpl(trylast=True)(Probe.pytest_sessionfinish)


def main(params_file: str) -> int:
    with open(params_file) as stream:
        params = json.load(stream)
    os.remove(params_file)
    methods = [each.__code__ for each in vars(Probe).values() if function_of(each)]
    probe = Probe(params, open_report(params.pop("report"), params.pop("key").encode(), methods))
    # Loading and collecting make many objects that last. Looking for garbage among them is slow.
    gc.disable()
    hide_shadowing_modules(probe.top, params["added_files"], params["changed_files"])
    # By name, because this is the project's pytest and not the harness's.
    pytest = importlib.import_module("pytest")
    declare_hooks(pytest.hookimpl)
    if probe.bytecode:
        probe.bytecode.start(pytest)
    os.chdir(params["project_dir"] or ".")
    # From here on, as under `python -m pytest`.
    sys.path[0] = os.getcwd()
    sys.argv = [os.path.join(os.path.dirname(pytest.__file__ or ""), "__main__.py")]
    plugins: List[object] = [probe.directories, RepeatedErrors(), probe]
    if params["command"]:
        plugins.append(ProjectCommand(params, probe.top, probe.selected))
    return int(pytest.main(params["arguments"], plugins=plugins))
