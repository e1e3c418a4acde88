"""Runs pytest in a project's environment, and reports each test on a signed line.

    python pytest_probe.py PARAMS_FILE

The project's interpreter may be Python 3.6 and its pytest as old, so this file uses only
what those have, and the standard library.
"""

import gc
import hmac
import importlib
import json
import os
import sys
import threading
import traceback
import types
from typing import Any, Callable, Dict, Generator, Iterator, List, Optional, Set, Tuple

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
WORST_FIRST = ("error", "failed", "xfailed", "skipped", "xpassed", "passed")
PASSING = ("passed", "xpassed")
RUNNER_MODULES = ("pytest", "_pytest", "pluggy", "unittest.case", "unittest.result", "__main__")


def open_report(path: str, key: bytes) -> Callable[..., None]:
    """Return a function that appends a signed event to the report."""
    # Tests may replace these, so keep references to the originals.
    sign, dumps, getpid = hmac.new, json.JSONEncoder().encode, os.getpid
    open_, write, close = os.open, os.write, os.close
    owner = getpid()

    def emit(event: str, **fields: object) -> None:
        if getpid() == owner:  # Not a copy of the run that a test has forked.
            body = dumps(dict(fields, event=event)).encode()
            descriptor = open_(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
            write(descriptor, sign(key, body, "sha256").hexdigest().encode() + b" " + body + b"\n")
            close(descriptor)

    return emit


def runner_callables() -> Dict[str, Tuple[Any, Any]]:
    """Return every function and class of the runner, each with its code object, by name."""
    callables = {}
    for name, module in list(sys.modules.items()):
        if module and (name in RUNNER_MODULES or name.partition(".")[0] in RUNNER_MODULES):
            owners: List[Tuple[str, Any]] = [(name, module)]
            for key, value in list(vars(module).items()):
                if issubclass(type(value), type) and value.__module__ == name:
                    owners.append((name + "." + key, value))
            for prefix, owner in owners:
                for key, value in list(vars(owner).items()):
                    if callable(value) or hasattr(type(value), "__get__"):
                        is_function = type(value) is types.FunctionType
                        callables[prefix + "." + key] = (value, is_function and value.__code__)
    return callables


def source_file(value: Any) -> str:
    function = getattr(value, "__func__", None) or getattr(value, "fget", None) or value
    return str(function.__code__.co_filename) if type(function) is types.FunctionType else ""


def find_alterations(
    before: Dict[str, Tuple[Any, Any]], config: Any, checkout: str
) -> Dict[str, str]:
    """Map each replaced part of the runner to the checkout's file that it came from, or to ""."""
    found = {}
    for name, (value, code) in runner_callables().items():
        path = source_file(value)
        old_value, old_code = before.get(name, (value, code))
        # Installed plugins may patch the runner.
        from_library = "-packages" in path or "_pytest" in path
        replaced = value is not old_value or code is not old_code
        if path.startswith(checkout) or (replaced and not from_library):
            found[name] = path
    for name, hook in vars(config.hook).items():
        for implementation in getattr(hook, "get_hookimpls", list)():
            path = source_file(implementation.function)
            if path.startswith((checkout, "<")):
                found["{} ({})".format(name, os.path.basename(path))] = path
    return {
        name: path[len(checkout) :] if path.startswith(checkout) else ""
        for name, path in found.items()
    }


def expects_failure(item: Any) -> bool:
    owners = (getattr(item, "obj", None), getattr(item, "cls", None))
    return any(getattr(owner, "__unittest_expecting_failure__", False) for owner in owners)


def status_of(report: Any, marked_in_unittest: bool) -> Optional[str]:
    """Return the status that one phase of a test gives it, or None if the phase decides nothing."""
    expected_to_fail = hasattr(report, "wasxfail")
    if report.outcome == "failed":
        # Code under test can fail with the same message, so check where it came from.
        text, from_pytest = str(report.longrepr), isinstance(report.longrepr, str)
        if (from_pytest and text.startswith("[XPASS(strict)]")) or (
            marked_in_unittest and text.startswith("Unexpected success")
        ):
            return "xpassed"
        return "failed" if report.when == "call" else "error"
    if hasattr(report, "context"):  # Only a failing subtest affects its test's status.
        return None
    if report.outcome == "skipped":
        return "xfailed" if expected_to_fail else "skipped"
    if report.outcome == "passed" and report.when == "call":
        return "xpassed" if expected_to_fail else "passed"
    return None


def message_of(report: Any) -> str:
    crash = getattr(report.longrepr, "reprcrash", None)
    if crash is not None:
        return str(crash.message)[:2000]
    lines = str(report.longrepr).splitlines()
    return "\n".join([line[1:].strip() for line in lines if line.startswith("E ")] or lines[-3:])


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


def make_plugin(hookimpl: Any, params: Dict[str, Any], emit: Callable[..., None]) -> object:
    """Return the pytest plugin that orders the tests and reports their results."""
    checkout = os.getcwd()
    top, traced = checkout + os.sep, set(params["traced"])
    before: Dict[str, Tuple[Any, Any]] = {}
    hidden_tests, first_files = set(params["hidden_tests"]), set(params["first_files"])

    def portable(text: str) -> str:
        """Remove what differs between checkouts and pytest versions from an id or a message."""
        text = text.replace(checkout, "<checkout>").replace("::()::", "::")
        return text.encode("utf-8", "backslashreplace").decode()

    def id_of(nodeid: str) -> str:
        """Make a node id relative to the checkout's top, and not to the project's folder."""
        if params["project_dir"]:
            nodeid = params["project_dir"] + ("" if nodeid in ("", ".") else "/" + nodeid)
        return nodeid

    def file_of(node: Any) -> str:
        return id_of(node.nodeid).partition("::")[0]

    def override_options(options: Any) -> None:
        for name, value in OPTION_OVERRIDES.items():
            if hasattr(options, name):
                setattr(options, name, value)

    class Probe:
        def __init__(self) -> None:
            self.session: Any = None
            self.marked_in_unittest: Set[str] = set()
            self.statuses: List[str] = []
            self.message: Optional[str] = None
            self.stop_after: Optional[str] = None
            self.hidden_test_failed = False

        def pytest_load_initial_conftests(self, early_config: Any) -> Iterator[None]:
            before.update(runner_callables())
            override_options(early_config.known_args_namespace)
            yield

        def pytest_cmdline_main(self, config: Any) -> Iterator[None]:
            override_options(config.option)
            if params["targets"]:  # In place of any paths that the project's own arguments name.
                config.args = params["targets"]
            yield

        def pytest_sessionstart(self, session: Any) -> None:
            self.session = session
            emit("started")

        def pytest_make_collect_report(self, collector: Any) -> Generator[None, Any, None]:
            is_top = collector.nodeid in ("", ".")
            emit("collecting", file=None if is_top else portable(file_of(collector)))
            if not (yield).excinfo:
                emit("collecting", file=None)

        def pytest_collectreport(self, report: Any) -> None:
            if report.failed:
                self.hidden_test_failed = self.hidden_test_failed or file_of(report) in first_files
                message = portable(message_of(report))
                emit("unloadable", file=portable(file_of(report)), message=message)

        def pytest_collection_modifyitems(self, items: List[Any]) -> Iterator[None]:
            canaries = [item for item in items if file_of(item) == params["canary_file"]]
            yield
            ids = [portable(id_of(item.nodeid)) for item in items]
            chosen = select(ids, params["tests"], params["except_tests"])
            items[:] = [item for index, item in enumerate(items) if ids[index] in chosen]
            # They run even if the project deselects them: half after the hidden tests, half last.
            if canaries:
                others = [item for item in items if file_of(item) != params["canary_file"]]
                half = (len(canaries) + 1) // 2
                items[:] = [item for item in others if file_of(item) in first_files]
                items += canaries[:half]
                items += [item for item in others if file_of(item) not in first_files]
                items += canaries[half:]
                self.stop_after = canaries[half - 1].nodeid

        def pytest_collection_finish(self, session: Any) -> None:
            self.marked_in_unittest = {
                each.nodeid for each in session.items if expects_failure(each)
            }
            getattr(gc, "freeze", gc.enable)()
            gc.enable()

        def pytest_runtest_logstart(self, nodeid: str) -> None:
            self.statuses, self.message = [], None
            emit("running", test=portable(id_of(nodeid)))

        def pytest_runtest_call(self, item: Any) -> Iterator[None]:
            test = portable(id_of(item.nodeid))
            files: Set[str] = set()
            if test in traced:
                threading.setprofile(call_recorder(top, files))
                sys.setprofile(call_recorder(top, files))
            yield
            if test in traced:
                sys.setprofile(None)
                threading.setprofile(None)
                emit("called", test=test, files=sorted(path[len(top) :] for path in files))

        def pytest_runtest_makereport(self, item: Any, call: Any) -> Iterator[None]:
            yield
            test = portable(id_of(item.nodeid))
            if call.excinfo and test in traced:
                steps = traceback.walk_tb(call.excinfo.tb)
                places = [(frame.f_code.co_filename, line or 0) for frame, line in steps]
                frames = [(path[len(top) :], line) for path, line in places if path.startswith(top)]
                emit("raised", test=test, frames=frames)

        def pytest_runtest_logreport(self, report: Any) -> None:
            status = status_of(report, report.nodeid in self.marked_in_unittest)
            if status:
                self.statuses.append(status)
            if report.failed and not self.message:
                self.message = portable(message_of(report))
            if report.when == "teardown":
                self.finish(report.nodeid)

        def finish(self, nodeid: str) -> None:
            test = portable(id_of(nodeid))
            if self.statuses:
                status = min(self.statuses, key=WORST_FIRST.index)
                emit("result", test=test, status=status, message=self.message)
                self.hidden_test_failed = self.hidden_test_failed or (
                    test in hidden_tests and status not in PASSING
                )
            if self.hidden_test_failed and params["stop_early"] and nodeid == self.stop_after:
                self.session.shouldstop = "a hidden test failed, so the rest are left out"

        def pytest_sessionfinish(self, session: Any) -> None:
            emit("completed", altered=find_alterations(before, session.config, checkout + os.sep))

    outermost = hookimpl(hookwrapper=True, tryfirst=True)
    outermost(Probe.pytest_load_initial_conftests)
    outermost(Probe.pytest_cmdline_main)
    outermost(Probe.pytest_collection_modifyitems)
    outermost(Probe.pytest_make_collect_report)
    hookimpl(hookwrapper=True)(Probe.pytest_runtest_call)
    hookimpl(hookwrapper=True)(Probe.pytest_runtest_makereport)
    # After fixtures are torn down, and have undone their patches.
    hookimpl(trylast=True)(Probe.pytest_sessionfinish)
    return Probe()


def main(params_file: str) -> int:
    with open(params_file) as stream:
        params = json.load(stream)
    os.remove(params_file)
    emit = open_report(params.pop("report"), params.pop("key").encode())
    # Loading and collecting make many objects that last. Looking for garbage among them is slow.
    gc.disable()
    # By name, because this is the project's pytest and not the harness's.
    pytest = importlib.import_module("pytest")
    importlib.import_module("unittest")
    plugin = make_plugin(pytest.hookimpl, params, emit)
    os.chdir(params["project_dir"] or ".")
    # From here on, as under `python -m pytest`.
    sys.path[0] = os.getcwd()
    sys.argv = [os.path.join(os.path.dirname(pytest.__file__ or ""), "__main__.py")]
    return int(pytest.main(params["arguments"], plugins=[plugin]))


if __name__ == "__main__":
    exit_code = main(sys.argv[1])
    sys.stdout.flush()
    os._exit(exit_code)  # Without waiting for threads that the tests have left running.
