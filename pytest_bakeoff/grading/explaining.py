"""Explains a verdict to its reader: the top of the test log, and the first failures."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Iterator, Sequence

from pytest_bakeoff.formats.text import counted, listing, without_middle
from pytest_bakeoff.grading.running import REGRESSION, REPRO, hidden_tests, regression_tests
from pytest_bakeoff.grading.verdict import Verdict
from pytest_bakeoff.languages.suite_run import FAILED_OR_ERROR, PASSING, SuiteRun
from pytest_bakeoff.languages.test_ids import file_of
from pytest_bakeoff.preparation.prepared_task import PreparedTask

_MOST_NAMED = 40
_MOST_FAILURES = 3
_LONGEST_SOURCE = 6000
# Where a test's source cannot be found, this many lines up to the failing one are shown.
_LINES_OF_CONTEXT = 12


def count_other_failures(prepared: PreparedTask, verdict: Verdict, run: SuiteRun) -> str:
    """Return words to add to a summary of hidden tests, if regression tests failed as well."""
    task = prepared.task
    if set(verdict.failed_tests).isdisjoint(hidden_tests(task)):
        return ""
    others = [test for test in regression_tests(task) if run.statuses.get(test) in FAILED_OR_ERROR]
    at_least = "at least " if others and _count_not_run(regression_tests(task), run) else ""
    return f", nor did {at_least}{counted(len(others), 'regression test')}" if others else ""


def log_heading(prepared: PreparedTask, verdict: Verdict, run: SuiteRun) -> str:
    """Return the lines that go above a runner's output, and account for each failure in it."""
    lines = [verdict.summary or "Every test that counts passed."]
    for heading, tests in _failures_by_meaning(prepared, verdict, run):
        if tests:
            lines.append(f"{heading} ({len(tests):,}): {listing(tests, _MOST_NAMED)}")
    listed = [*hidden_tests(prepared.task), *regression_tests(prepared.task)]
    if verdict.outcome == "unresolved" and (not_run := _count_not_run(listed, run)):
        lines.append(f"{not_run:,} of the task's {len(listed):,} tests did not run.")
    return "".join(f"[bakeoff] {line}\n" for line in lines) + "\n"


def failure_report(
    prepared: PreparedTask, failed: Sequence[str], run: SuiteRun, shown: Callable[[str], str]
) -> str:
    """Return the id, the message and the source of the first tests that did not pass."""
    cases = (case for test in failed for case in _failed_cases(test, run))
    tests = sorted(dict.fromkeys(cases), key=lambda test: not run.has_tried(test))
    parts: dict[str, str] = {}
    for test in tests[:_MOST_FAILURES]:
        source = without_middle(shown(_source_of(prepared, test, run)), _LONGEST_SOURCE)
        # The cases of one test share its source.
        is_repeated = source in parts.values()
        parts[shown(f"{test}\n{run.explain_fully(test)}")] = "" if is_repeated else source
    blocks = [f"{failure}\n\n{source}".rstrip() for failure, source in parts.items()]
    if more := tests[_MOST_FAILURES:]:
        blocks.append(f"{counted(len(more), 'more test')} did not pass.")
    return f"\n\n{'-' * 40}\n".join(blocks) + "\n"


def _failures_by_meaning(
    prepared: PreparedTask, verdict: Verdict, run: SuiteRun
) -> Iterator[tuple[str, Sequence[str]]]:
    task = prepared.task
    failed = [test for test, status in run.statuses.items() if status in FAILED_OR_ERROR]

    def take(tests: Sequence[str]) -> list[str]:
        """Remove and return the failures that these ids stand for."""
        reported = set(failed)
        names = {name for test in tests for name in run.id_format.expand(test, reported)}
        taken = [test for test in failed if test in names]
        failed[:] = [test for test in failed if test not in names]
        return taken

    yield "Failed", take(verdict.failed_tests)
    if verdict.outcome == "resolved":
        heading = "Excused, as they are flaky or fail with the solution or before it"
    else:
        heading = "Failed too, but not compared with the solution"
    yield heading, take([*hidden_tests(task), *regression_tests(task)])
    set_aside = task.validation.set_aside if task.validation else {}
    for why in dict.fromkeys(set_aside.values()):
        tests = [test for test in set_aside if set_aside[test] == why]
        yield f"Do not count, as validation set them aside ({why})", take(tests)
    listed_files = set(map(file_of, (*task.fail_to_pass, *task.pass_to_pass)))
    unloadable = [path for path in run.unloadable if path and path not in listed_files]
    yield "Do not count, as the task does not list them", [*failed, *unloadable]
    yield "Canary tests, which the grader adds and which are meant to fail", run.canary_names


def _count_not_run(tests: Sequence[str], run: SuiteRun) -> int:
    by_file: dict[str, set[str]] = {}
    for test in run.statuses:
        by_file.setdefault(file_of(test), set()).add(test)
    return sum(not run.id_format.expand(test, by_file.get(file_of(test), ())) for test in tests)


def _failed_cases(test: str, run: SuiteRun) -> list[str]:
    return [name for name in run.matching(test) if run.statuses[name] not in PASSING] or [test]


def _source_of(prepared: PreparedTask, test: str, run: SuiteRun) -> str:
    """Return a test's code under a line that says where it failed, or "" if it is not found."""
    task, trees, path = prepared.task, prepared.trees, file_of(test)
    if test in (REPRO, REGRESSION):
        return f"$ {getattr(task, test)}"
    text = trees.store.read_text(trees.with_both, path)
    lines = [line for each, line in run.frames.get(test, ()) if each == path]
    code = prepared.layout.languages.syntax_of(path).written_test(test, text)
    if not code and lines:
        code = "\n".join(text.splitlines()[max(lines[-1] - _LINES_OF_CONTEXT, 0) : lines[-1]])
    place = f"{path}:{lines[-1]}" if lines else path
    return f"{place}\n{textwrap.dedent(code)}" if code else ""
