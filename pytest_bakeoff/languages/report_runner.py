"""Runs any ``test_command``, and takes the results from the JUnit XML that it writes."""

from __future__ import annotations

import os
import posixpath
import re
import shlex
from collections.abc import Collection, Iterable
from itertools import takewhile
from operator import eq
from pathlib import Path

from pytest_bakeoff.formats.tasks import EnvironmentSpec
from pytest_bakeoff.formats.text import last_lines, one_line
from pytest_bakeoff.languages.environment import Project
from pytest_bakeoff.languages.junit_xml import ReportedCase, read_reports
from pytest_bakeoff.languages.runner import DetectedCommand, Runner, RunnerContext, Selection
from pytest_bakeoff.languages.suite_run import SuiteRun
from pytest_bakeoff.languages.test_ids import UNKNOWN_FILE, files_of
from pytest_bakeoff.sandbox.base import Finished

# Files that a test runner reads unasked, and that serve nothing else.
_CONFIG_FILE = re.compile(r"(.*/)?(\.rspec(-local)?|\.busted|phpunit(\.dist)?\.xml(\.dist)?)")


class ReportRunner(Runner):
    """The runner of a task with a ``test_report``. It always runs the whole command."""

    name = "junit-xml"
    suffixes = ()
    needs_test_command = True

    def detect(self, project: Project, spec: EnvironmentSpec) -> DetectedCommand | None:
        if spec.test_report and spec.test_command:
            return DetectedCommand(spec.test_command, "test_report")
        return None

    def can_load(self, path: str) -> bool:
        return True

    def accepts_test_command(self, command: str) -> bool:
        return True

    def project_command_line(self, tests: Iterable[str], test_command: str | None) -> str | None:
        return test_command

    def is_config_file(self, path: str) -> bool:
        return bool(_CONFIG_FILE.fullmatch(path))

    def run(self, context: RunnerContext, selection: Selection) -> SuiteRun:
        command, pattern = context.test_command, context.test_report
        if not (command and pattern):
            return SuiteRun(unbuilt=f"the runner {self.name} needs test_command and test_report")
        folder = context.checkout / context.project_dir
        before = _reports(folder, pattern)
        script = f"cd {shlex.quote(str(folder))} || exit; {command}"
        finished = context.execute(["/bin/sh", "-c", script], {})
        # A report that was there before, as one in an agent's patch, is no result of this run.
        written = [path for path, _ in _reports(folder, pattern) - before]
        cases, problems = read_reports(written, context.checkout)
        run = SuiteRun.of_process(finished)
        run.log = f"$ {command}\n{finished.output}\n[{finished.ending}]\n"
        run.log += "".join(f"{problem}\n" for problem in problems)
        run.started = not finished.could_not_start or bool(cases)
        run.completed = bool(cases) and not finished.exceeded
        ids = _TestIds(context)
        for case in cases:
            run.record(ids.of(case), case.status, _message(case), _details(case))
        if not cases:
            cause = problems[0] if problems else f"no test is reported in {pattern}"
            run.could_not_start, run.unloadable = finished.could_not_start, [""]
            run.messages[""] = one_line(f"{cause} ({finished.ending}): {_complaint(finished)}", 500)
        elif finished.exit_code and UNKNOWN_FILE not in (reported := files_of(run.statuses)):
            # The command may have gone on after a file or a module that did not load.
            for path in sorted(set(selection.files or ()).difference(reported)):
                run.unloadable.append(path)
                run.messages[path] = f"none of its tests is in the report ({finished.ending})"
        return run


def _reports(folder: Path, pattern: str) -> set[tuple[Path, int]]:
    """Return the files that the pattern names, or names a folder of, and when each changed."""
    found = (
        path
        for match in folder.glob(pattern)
        for path in (match.rglob("*.xml") if match.is_dir() and not match.is_symlink() else [match])
    )
    return {(path, path.lstat().st_ctime_ns) for path in found}


def _message(case: ReportedCase) -> str:
    text = case.message or case.details
    return text if case.exception in text else f"{case.exception}: {text}"


def _details(case: ReportedCase) -> str:
    if case.message and case.message in case.details:
        return case.details
    return f"{_message(case)}\n{case.details}" if case.message else _message(case)


def _complaint(finished: Finished) -> str:
    first_error = re.search(r"(?im)^.*error\b.*(?:\n.*){0,2}", finished.output)
    return first_error[0] if first_error else last_lines(finished.output, 3)


class _TestIds:
    """Names reported cases, each by the file that the report or its class shows it to be in."""

    def __init__(self, context: RunnerContext) -> None:
        self._checkout = context.checkout.resolve()
        self._folder = self._checkout / context.project_dir
        self._test_files = set(context.test_files)
        self._by_stem: dict[str, list[str]] = {}
        for path in sorted(self._test_files):
            self._by_stem.setdefault(_words(posixpath.splitext(path)[0])[-1], []).append(path)

    def of(self, case: ReportedCase) -> str:
        given = self._given_file(case.file)
        group = case.classname or case.suite
        path = given if given in self._test_files else self._file_named(group) or given
        stem = posixpath.splitext(path or "")[0]
        # Tests of one name may be in several classes of a file.
        is_redundant = not group or (path and _words(group)[-1] == _words(stem)[-1])
        return "::".join([path or UNKNOWN_FILE, *([] if is_redundant else [group]), case.name])

    def _given_file(self, written: str) -> str | None:
        for start in (self._folder, self._checkout) if written else ():
            path = Path(os.path.realpath(start / written))
            if path.is_relative_to(self._checkout) and os.path.isfile(path):
                return path.relative_to(self._checkout).as_posix()
        return None

    def _file_named(self, group: str) -> str | None:
        """Return the one test file that is named as a class is, or as a class around it."""
        words = _words(group)
        for end in range(len(words), 0, -1):
            if paths := self._by_stem.get(words[end - 1]):
                return _closest(paths, words[:end])
        return None


def _closest(paths: Collection[str], words: list[str]) -> str | None:
    """Return the path that ends in more of the words than any other does."""

    def shared(path: str) -> int:
        own = _words(posixpath.splitext(path)[0])
        return sum(takewhile(bool, map(eq, reversed(own), reversed(words))))

    most = max(map(shared, paths))
    best = [path for path in paths if shared(path) == most]
    return best[0] if len(best) == 1 else None


def _words(name: str) -> list[str]:
    """Split a path or a qualified name, so that ``Shop::CartTest`` equals ``shop/cart_test``."""
    return re.split(r"[./\\:$+]+", re.sub(r"[_-]", "", name).lower())
