"""Turn a repository's past fixes into validated tasks, newest or hardest first.

Every commit that changes both source and tests is tried. It becomes a task if its tests fail
without its source changes and pass with them. The repository is only read.

Tasks are saved as they finish. Run the same command again to go on from where it stopped, or to
add new commits; what the file holds is kept, and what was rejected is not run again. Mining stops
when candidate after candidate fails with the same error, and names the setting that mends it.

example:
  bakeoff mine . -o tasks.jsonl --limit 30
"""

from __future__ import annotations

import argparse
import os
import shlex
import sys
import textwrap
import time
from collections import Counter
from datetime import datetime
from pathlib import Path

from pytest_bakeoff.cli import validating
from pytest_bakeoff.cli.arguments import file_path, is_same_file, positive
from pytest_bakeoff.cli.progress import note, status_line
from pytest_bakeoff.errors import InputError
from pytest_bakeoff.formats.dates import parse_date
from pytest_bakeoff.formats.issues.reading import read_issues
from pytest_bakeoff.formats.text import counted, duration, pluralize, printable, without_credentials
from pytest_bakeoff.mining.funnel import MiningEvent, MiningFunnel, describe_reason
from pytest_bakeoff.mining.miner import MiningOptions, mine
from pytest_bakeoff.mining.repeated_failures import Failure, RepeatedFailures
from pytest_bakeoff.preparation.harness import Harness
from pytest_bakeoff.session.task_filter import TaskCriteria
from pytest_bakeoff.validation.rejection import Rejection
from pytest_bakeoff.workspace.source import SourceRepository

_AUDIT_OPTIONS = "--drop-unfair-tests --add-interfaces --filter-clean clean.jsonl"
_UNSHALLOW = "The clone is shallow: run `git fetch --unshallow` in it to mine the whole history."


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("repo", metavar="REPO", help="a git repository: a folder, a bundle or a URL")
    add(
        "-o",
        "--output",
        type=file_path,
        required=True,
        metavar="FILE",
        help="the tasks file to add to",
    )
    add("--limit", type=positive, metavar="N", help="stop at the first N valid tasks")
    add(
        "--order",
        choices=["newest", "hardest"],
        default="newest",
        help="which to validate first (default: newest); hardest reads the whole range first",
    )
    add("--since", type=_date, metavar="DATE", help="only commits from this date on")
    add("--rev", metavar="RANGE", help="a branch, tag, commit or A..B (default: HEAD)")
    add(
        "--path",
        action="append",
        default=[],
        metavar="DIR",
        help="only changes to source in this folder (repeatable)",
    )
    add(
        "--type",
        choices=["known-answer", "synthetic", "combined"],
        default="known-answer",
        help="start from the commit before each fix (the default), take the fix out of HEAD, or "
        "join two to five related changes into one task",
    )
    add("--kind", choices=["fix", "feature"], help="only tasks of this kind")
    for unit in ("lines", "files"):
        text = f"only solutions that change at most N {unit} of source"
        add(f"--max-{unit}", type=positive, metavar="N", help=text)
        text = f"only solutions that change at least N {unit} of source"
        add(f"--min-{unit}", type=positive, default=0, metavar="N", help=text)
    add(
        "--issues",
        type=file_path,
        action="append",
        default=[],
        metavar="FILE",
        help="statements from an export of issues or pull requests (repeatable)",
    )
    add("--no-validate", action="store_true", help="write every candidate, and run nothing")
    add("--rejected", type=file_path, metavar="FILE", help="record why each candidate was dropped")
    add("--retry-rejected", action="store_true", help="run again what an earlier run rejected")
    add("--keep-going", action="store_true", help="do not stop after like failures in a row")
    validating.add_options(parser)


def run(arguments: argparse.Namespace) -> int:
    began = time.monotonic()
    if arguments.rejected and is_same_file(arguments.rejected, arguments.output):
        raise InputError(f"--rejected and -o both name {arguments.output}. Give each its own file.")
    wanted = _criteria(arguments)
    source = SourceRepository(os.path.expanduser(arguments.repo))
    settings, settings_file = validating.settings_and_file_for(source)
    harness = None if arguments.no_validate else Harness(arguments.sandbox, settings)
    options = MiningOptions(
        output=arguments.output,
        rejected=arguments.rejected,
        limit=arguments.limit,
        since=arguments.since,
        revisions=arguments.rev,
        jobs=arguments.jobs,
        paths=arguments.path,
        source_paths=settings.source_paths,
        test_paths=settings.test_paths,
        type=arguments.type,
        wanted=wanted,
        order=arguments.order,
        issues=read_issues(*arguments.issues),
        retry_rejected=arguments.retry_rejected,
    )
    note(f"Mining {source.name}" + (f" (sandbox: {harness.sandbox.name})" if harness else ""))
    if settings_file and _is_of_another_repository(settings_file, source):
        note(
            f"Warning: the settings in {settings_file.name} here apply to {source.name} too. If "
            "they are only for this repository, mine from another folder."
        )
    funnel = MiningFunnel()
    examples: dict[str, MiningEvent] = {}
    failures = RepeatedFailures()
    missing_files: set[str] = set()
    shows_status = sys.stderr.isatty()
    try:
        with status_line() as set_status:

            def on_event(event: MiningEvent) -> None:
                funnel.count(event)
                if event.kind != "passed-over" and event.rejection:
                    examples.setdefault(event.rejection.reason, event)
                if event.validated and event.task:
                    validating.note_verdict(event.task, event.rejection)
                    # It may not happen again, and is not cached.
                    if event.rejection and event.rejection.reason == "error":
                        note(textwrap.indent(event.rejection.detail, "    "))
                    validating.note_missing_files(event.task, missing_files)
                if (failure := failures.count(event)) and failure.count == 2 and not should_stop():
                    note(_describe(failure))
                if shows_status:
                    set_status(_status(funnel, options.limit))

            def should_stop() -> bool:
                return not arguments.keep_going and failures.blocking is not None

            mine(source, options, harness, on_event, should_stop)
    except KeyboardInterrupt:
        _print_funnel(funnel, options.output, time.monotonic() - began)
        if failure := failures.commonest:
            note(_describe(failure))
        print("Run the same command again to go on.")
        raise
    _print_funnel(funnel, options.output, time.monotonic() - began)
    if should_stop() and (failure := failures.blocking):
        stopped = _explain_stop(failure, failures.in_a_row, arguments.repo)
        if not funnel.tasks:
            raise InputError(f"no tasks. {stopped}")
        note(stopped)
    elif options.type == "combined" and funnel.rejected and funnel.tasks < (options.limit or 1):
        note("No more changes can be combined. For single ones, leave out `--type combined`.")
    if not funnel.tasks:
        raise InputError(f"no tasks. {_remedy(funnel, examples, source, options)}")
    if source.shallow_commits:
        note(f"Warning: {_UNSHALLOW}")
    shown = printable(shlex.quote(str(options.output)))
    if funnel.unvalidated:
        print(f"Not validated, or invalid: {funnel.unvalidated:,}")
        print(f"Next: bakeoff validate {shown} -o valid.jsonl")
    else:
        print(f"Next: bakeoff rewrite {shown} --agent NAME -o written.jsonl")
        print(f"Or, with no model: bakeoff audit {shown} {_AUDIT_OPTIONS}")
    return 0


def _is_of_another_repository(settings_file: Path, source: SourceRepository) -> bool:
    folder = settings_file.parent
    return (folder / ".git").exists() and folder.resolve() not in source.work_trees


def _criteria(arguments: argparse.Namespace) -> TaskCriteria:
    for unit in ("lines", "files"):
        least, most = getattr(arguments, f"min_{unit}"), getattr(arguments, f"max_{unit}")
        if most and least > most:
            raise InputError(f"--min-{unit} {least} is over --max-{unit} {most}. Change one.")
    return TaskCriteria(*(getattr(arguments, name) for name in TaskCriteria._fields))


def _date(text: str) -> datetime:
    try:
        return parse_date(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def _status(funnel: MiningFunnel, limit: int | None) -> str:
    tasks = (
        f"{funnel.tasks:,} of {counted(limit, 'task')}" if limit else counted(funnel.tasks, "task")
    )
    return (
        f"{tasks}, {funnel.rejected.total():,} rejected, {funnel.unfinished} running, "
        f"{counted(funnel.commits, 'commit')} read"
    )


def _print_funnel(funnel: MiningFunnel, output: Path, seconds: float) -> None:
    def row(label: str, number: int) -> None:
        print(f"{number:>8,}  {label}")

    def stage(noun: str, number: int, rest: str) -> None:
        row(pluralize(noun, number) + rest, number)

    def losses(reasons: Counter[str]) -> None:
        for reason, number in sorted(reasons.items(), key=lambda item: (-item[1], item[0])):
            row(f"  {describe_reason(reason)} ({reason})", -number)

    stage("commit", funnel.commits, " read")
    losses(funnel.passed_over)
    stage("candidate", funnel.candidates, " (source and tests both changed)")
    losses(funnel.rejected)
    if funnel.joined:
        row("  joined to a later change", -funnel.joined)
    if funnel.waiting:
        row("  ranked, but not reached", -len(funnel.waiting))
    if funnel.unfinished:
        row("  interrupted", -funnel.unfinished)
    already = f" ({funnel.kept:,} new, {funnel.known:,} already there)" if funnel.known else ""
    stage("task", funnel.tasks, f" in {printable(str(output))}{already}" if funnel.tasks else "")
    print()
    if funnel.attempts:
        share = funnel.kept / funnel.attempts
        print(f"Yield: {funnel.kept:,} valid of {funnel.attempts:,} run ({share:.0%})")
    if funnel.remembered:
        print(f"Rejected earlier, and not run again: {funnel.remembered:,} (see --retry-rejected)")
    if funnel.statements:
        sources = ", ".join(f"{count:,} {name}" for name, count in funnel.statements.most_common())
        print(f"Statements: {sources}")
    if funnel.thin:
        print(f"Thin statements: {funnel.thin:,} (give --issues FILE, or run `bakeoff rewrite`)")
    print(f"Time: {duration(seconds)}", flush=True)


def _describe(failure: Failure) -> str:
    heading = f"{counted(failure.count, 'candidate')} failed alike"
    return f"{heading}: {_example(failure.commit, failure.rejection)}"


def _explain_stop(failure: Failure, in_a_row: int, repo: str) -> str:
    check = shlex.join(["bakeoff", "check", without_credentials(repo), "--rev", failure.commit[:8]])
    why = f"{in_a_row} candidates in a row failed" if in_a_row > 1 else "every candidate would fail"
    return (
        f"Stopped, because {why} alike: {_example(failure.commit, failure.rejection)}\n"
        f"Try a setting with `{check}`, or add --keep-going to try older commits."
    )


def _example(commit: str, rejection: Rejection) -> str:
    detail = textwrap.indent(without_credentials(rejection.detail), "    ")
    return f"{describe_reason(rejection.reason)}. For {commit[:8]}:\n{detail}"


def _remedy(
    funnel: MiningFunnel,
    examples: dict[str, MiningEvent],
    source: SourceRepository,
    options: MiningOptions,
) -> str:
    if funnel.rejected:
        # Prefer a reason from validation to one from a filter: it is likelier to need a setting.
        reason = max(funnel.rejected, key=lambda r: (bool(examples[r].task), funnel.rejected[r]))
        example = examples[reason]
        assert example.rejection is not None
        others = (
            f"The others are in {options.rejected}."
            if options.rejected
            else "Add `--rejected FILE` to see the others."
        )
        return f"The commonest reason is: {_example(example.commit, example.rejection)}\n{others}"
    if source.shallow_commits:
        return _UNSHALLOW
    if options.paths:
        return "No commit changes both tests and source under --path. Name a wider folder."
    if options.since or options.revisions:
        return "No commit in the range changes both source and tests. Widen --since or --rev."
    if funnel.passed_over["no-source"] and not funnel.passed_over["no-tests"]:
        return (
            "No commit changes source in a language that is known. Name the source and how to test "
            'it in bakeoff.toml: source_paths = ["src"], test_command = "COMMAND" and, for '
            'the JUnit XML that it writes, test_report = "reports/*.xml".'
        )
    return (
        "No commit changes both source and tests. If the tests are in an unusual place, "
        'name it in bakeoff.toml: test_paths = ["checks"].'
    )
