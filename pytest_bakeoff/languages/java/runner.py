"""Runs tests through a build tool, and reads what a probe reports of them."""

from __future__ import annotations

import tempfile
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from pytest_bakeoff.formats.text import last_lines, one_line, without_colours
from pytest_bakeoff.languages.java.builds import read_in
from pytest_bakeoff.languages.java.canaries import TESTS_IN_A_CANARY, add_canaries
from pytest_bakeoff.languages.java.files import JavaFiles
from pytest_bakeoff.languages.java.test_classes import TestClasses
from pytest_bakeoff.languages.runner import Runner, RunnerContext, Selection
from pytest_bakeoff.languages.signed_report import SignedReport
from pytest_bakeoff.languages.suite_run import PASSING, SuiteRun
from pytest_bakeoff.languages.test_ids import file_of


@dataclass(frozen=True)
class Filter:
    """Tests as a build tool selects them: by the binary name of a class, and by method."""

    # With their nested classes. None, with no ``methods``, is whatever the project runs.
    classes: Sequence[str] | None
    methods: Sequence[tuple[str, str]]
    except_classes: Sequence[str]
    except_methods: Sequence[tuple[str, str]]


class JvmRunner(Runner):
    """Does what is common to the build tools. A subclass says how to start its own."""

    suffixes = ("java", "kt", "groovy")
    capabilities = ("canaries", "signed-report", "single-tests")

    def command(
        self, context: RunnerContext, tests: Filter
    ) -> tuple[Sequence[str], Mapping[str, str]]:
        """Return the command that builds and runs these tests, and the parameters of its probe."""
        raise NotImplementedError

    def build_errors(self, log: str) -> str:
        """Return the part of a failed build's output that says why."""
        raise NotImplementedError

    def run(self, context: RunnerContext, selection: Selection) -> SuiteRun:
        classes = TestClasses(context.checkout, [*context.test_files, *(selection.files or ())])
        files = _selected_files(classes, selection)
        if not files and selection.files is not None:
            return SuiteRun(started=True, completed=True, log="None of the test files exists.\n")
        graded = set(map(file_of, selection.hidden_tests))
        canaries = add_canaries(context.checkout, classes, sorted(graded.intersection(files)))
        sources = {path: (context.checkout / path).read_bytes() for path in graded & set(files)}
        argv, params = self.command(context, _filter(classes, selection, files, canaries))
        report = SignedReport(Path(tempfile.mkdtemp(dir=context.folder)))
        finished = context.execute(argv, {"BAKEOFF_PROBE": str(report.write_params(**params))})

        run = _with_test_ids(report.read(finished, None), classes, canaries)
        for path, content in sources.items():
            if read_in(context.checkout, path) != content:
                run.altered[f"the source of {path}"] = ""
        run.started = not finished.could_not_start
        run.completed = not (run.exceeded or run.interrupted or run.interrupted_files)
        if run.completed and finished.exit_code:
            self._blame_build(run, files, context.checkout)
        self._drop_unselected(run, selection, files)
        return run

    def _blame_build(self, run: SuiteRun, files: Sequence[str], checkout: Path) -> None:
        """Mark the files that did not run as unloadable. One error fails a whole module."""
        log = without_colours(run.log).replace(f"{checkout}/", "")
        message = one_line(self.build_errors(log) or last_lines(log, 5), 500)
        reported = {*map(file_of, run.statuses), *run.unloadable}
        for path in files:
            if path not in reported:
                run.unloadable.append(path)
                run.messages[path] = message

    def _drop_unselected(self, run: SuiteRun, selection: Selection, files: Sequence[str]) -> None:
        """Forget the tests that ran only because the tool cannot leave them out."""
        wanted = set(run.statuses)
        if selection.tests is not None:
            wanted = {name for test in selection.tests for name in run.matching(test)}
        if selection.files is not None:
            selected = set(files)
            wanted = {test for test in wanted if file_of(test) in selected}
        wanted.difference_update(selection.except_tests)
        for test in run.statuses.keys() - wanted - set(run.interrupted):
            del run.statuses[test]
            run.messages.pop(test, None)


def _selected_files(classes: TestClasses, selection: Selection) -> list[str]:
    files = selection.files
    if files is None:
        files = list(filter(JavaFiles().is_test_module, classes.by_file))
    return [
        path for path in files if path in classes.by_file and path not in selection.except_files
    ]


def _filter(
    classes: TestClasses, selection: Selection, files: Sequence[str], canaries: Sequence[str]
) -> Filter:
    def classes_in(paths: Collection[str]) -> list[str]:
        return [name for path in paths for name in classes.by_file.get(path, ())]

    def methods_of(tests: Collection[str]) -> list[tuple[str, str] | None]:
        return list(dict.fromkeys(map(classes.method_of, tests)))

    methods = methods_of([test for test in selection.tests or () if file_of(test) in files])
    # A group may also be a class that a suite runs, which a filter on methods would lose.
    by_method = [each for each in methods if each and "$" not in each[0]]
    if methods and by_method == methods:
        whole: list[str] | None = list(canaries)
    else:
        by_method = []
        whole = None if selection.files is None else [*classes_in(files), *canaries]
    except_methods = list(filter(None, methods_of(selection.except_tests)))
    return Filter(whole, by_method, classes_in(selection.except_files), except_methods)


def _with_test_ids(reported: SuiteRun, classes: TestClasses, canaries: Sequence[str]) -> SuiteRun:
    """Return a run with files in place of classes, and its canaries set apart."""
    run = msgspec.structs.replace(
        reported,
        statuses={},
        messages={},
        full_messages={},
        frames={},
        unloadable=[],
        interrupted=[],
    )
    seen_canaries = set()
    for name, status in reported.statuses.items():
        parts = name.rpartition("|")[2].replace("::", "$").split("$")
        if canary := next(
            (each for each in canaries if _last_name(each) in map(_last_name, parts)), None
        ):
            seen_canaries.add((canary, parts[-1]))
            run.canaries.append(status)
        elif test := classes.id_of(name):
            run.record(test, status, reported.messages.get(name), reported.full_messages.get(name))
            run.interrupted += [test] if name in reported.interrupted else []
            if name in reported.frames:
                run.frames[test] = classes.frames_of(reported.frames[name], file_of(test))
    if len(seen_canaries) < TESTS_IN_A_CANARY * len(canaries):
        # Some file's canaries did not run, and another file's failures cannot replace them.
        run.canaries = [status for status in run.canaries if status in PASSING]
    for name in reported.unloadable:
        if (path := classes.file_of(name)) and path not in run.unloadable:
            run.unloadable.append(path)
            run.messages[path] = one_line(reported.messages[name] or "", 500)
    run.interrupted_files = list(filter(None, map(classes.file_of, reported.interrupted_files)))
    run.canary_names = list(canaries)
    return run


def _last_name(binary_name: str) -> str:
    return binary_name.replace("$", ".").rpartition(".")[2]
