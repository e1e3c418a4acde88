"""Read each task, and accept, reject or reword it. Runs leave rejected tasks out.

Each answer is saved in TASKS at once, and the next review starts at the first undecided task.
Answers are read from standard input, one a line:

  a [NOTE]  accept
  r [NOTE]  reject
  e         reword the statement in $VISUAL or $EDITOR, and audit it again
  o         add the signatures that the audit offers to the statement
  f         show long patches in full
  s         skip
  q         quit

example:
  bakeoff review tasks.jsonl
"""

from __future__ import annotations

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from functools import cached_property
from pathlib import Path

from pytest_bakeoff.audit.auditor import Auditor, with_suggested_text
from pytest_bakeoff.audit.review import describe, reworded, with_audit, with_decision
from pytest_bakeoff.cli.arguments import file_path
from pytest_bakeoff.cli.progress import note
from pytest_bakeoff.errors import BakeoffError, InputError, suggest
from pytest_bakeoff.formats.reading import read_text
from pytest_bakeoff.formats.records import Record, to_dict, to_json
from pytest_bakeoff.formats.rewriting import keyed_lines, rewrite
from pytest_bakeoff.formats.tasks import Task, read_tasks
from pytest_bakeoff.formats.text import one_line
from pytest_bakeoff.preparation.harness import Harness

_ANSWERS = {
    "a": "accept",
    "r": "reject",
    "e": "reword",
    "o": "offers",
    "f": "full",
    "s": "skip",
    "q": "quit",
}


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("tasks", type=file_path, metavar="TASKS", help="a tasks file, which is changed in place")
    add("--all", action="store_true", help="show the tasks that are already decided too")
    for verb in ("accept", "reject"):
        text = f"{verb} these tasks, and ask nothing"
        add(f"--{verb}", action="extend", nargs="+", default=[], metavar="ID", help=text)
    add("--note", metavar="TEXT", help="the reason for --accept or --reject")


def run(arguments: argparse.Namespace) -> int:
    path = arguments.tasks
    if path.exists() and not path.is_file():
        raise InputError(f"{path}: decisions cannot be saved there. Name a tasks file.")
    if arguments.accept or arguments.reject:
        _decide(path, set(arguments.accept), set(arguments.reject), arguments.note)
    elif arguments.note:
        raise InputError("--note is for a decision. Add --accept ID or --reject ID.")
    else:
        _InteractiveReview(path).run(revisit=arguments.all)
    counts = Counter(task.review and task.review.decision for _, task in read_tasks(path))
    print(
        f"{counts['accepted']:,} accepted, {counts['rejected']:,} rejected, {counts[None]:,} left"
    )
    return 0


def _decide(path: Path, accepted: set[str], rejected: set[str], reason: str | None) -> None:
    if both := accepted & rejected:
        raise InputError(f"{min(both)!r} is both accepted and rejected. Choose one.")
    known, changes = set(), []
    for _, task in read_tasks(path):
        known.add(task.id)
        if task.id in accepted or task.id in rejected:
            changed = with_decision(task, "accepted" if task.id in accepted else "rejected", reason)
            changes.append((task, changed))
    if unknown := (accepted | rejected) - known:
        remedy = one_line(suggest(min(unknown), known))
        raise InputError(f"{path}: no task has the id {min(unknown)!r}. {remedy}")
    _save(path, *changes)


def _save(path: Path, *changes: tuple[Task, Task]) -> None:
    """Write only the fields that changed, into the file as it is now: others may have edited it."""
    pairs = {old.id: (to_dict(old), to_dict(new)) for old, new in changes}
    lines = {}
    for name, line in keyed_lines(path, "id"):
        if name in pairs:
            (before, after), record = pairs[name], json.loads(line)
            record = {key: record[key] for key in record if key in after or key not in before}
            record |= {key: value for key, value in after.items() if value != before.get(key)}
            lines[name] = to_json(Record(unknown=record)) + "\n"
    if gone := pairs.keys() - lines.keys():
        raise InputError(f"{path}: task {min(gone)!r} is no longer there. Start the review again.")
    rewrite(path, "id", new_lines=lines)


class _InteractiveReview:
    def __init__(self, path: Path) -> None:
        self._path = path

    def run(self, revisit: bool) -> None:
        total = sum(1 for _ in read_tasks(self._path))  # A bad line is found before any answer.
        for number, (_, task) in enumerate(read_tasks(self._path), start=1):
            heading = f"==== Task {number:,} of {total:,}: {task.id}"
            if (revisit or not task.review) and not self._ask_about(task, heading):
                return

    def _ask_about(self, task: Task, heading: str) -> bool:
        """Ask for a decision on a task. Return whether to go on to the next."""
        task = self._show(task, heading)
        while True:
            answer, reason = _ask(offers=with_suggested_text(task) != task)
            if answer in ("accept", "reject"):
                changed = with_decision(
                    task, "accepted" if answer == "accept" else "rejected", reason
                )
                _save(self._path, (task, changed))
                return True
            if answer in ("skip", "quit"):
                return answer == "skip"
            if answer == "full":
                print(describe(task, in_full=True))
                continue
            changed = with_suggested_text(task) if answer == "offers" else _edited(task)
            if changed != task:
                _save(self._path, (task, changed))
                task = self._show(changed, heading)

    def _show(self, task: Task, heading: str) -> Task:
        """Print the task, auditing it first if needed, and return the audited task."""
        if not task.is_audited:
            try:
                changed = with_audit(task, self._auditor)
            except BakeoffError as error:
                note(f"{task.id} cannot be audited: {error}")
            else:
                _save(self._path, (task, changed))
                task = changed
        print(f"{heading}\n\n{describe(task)}")
        return task

    @cached_property
    def _auditor(self) -> Auditor:
        return Auditor(Harness())


def _ask(offers: bool) -> tuple[str, str]:
    """Read an answer and its note. The end of the input means quit."""
    known = {key: word for key, word in _ANSWERS.items() if offers or word != "offers"}
    while True:
        try:
            line = input(", ".join(f"[{key}] {word}" for key, word in known.items()) + "? ")
        except EOFError:
            line = "q"
        print()
        word, _, reason = line.strip().partition(" ")
        answer = known.get(word.lower(), word.lower())
        if answer in known.values():
            return answer, reason.strip()
        problem = f"{word!r} is no answer for this task. Use one of: {', '.join(known)}."
        if not sys.stdin.isatty():  # Its later answers would go to the wrong tasks.
            raise InputError(problem)
        note(problem)


def _edited(task: Task) -> Task:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    with tempfile.TemporaryDirectory(prefix="bakeoff-") as folder:
        draft = Path(folder, "statement.md")
        draft.write_text(task.statement.strip() + "\n", encoding="utf-8")
        shown = read_text(draft).strip()
        sys.stdout.flush()
        # As git does, the shell reads the editor's setting. It must not use up piped answers.
        code = subprocess.call(
            f"{editor} {shlex.quote(str(draft))}",
            shell=True,
            stdin=None if sys.stdin.isatty() else subprocess.DEVNULL,
        )
        statement = "" if code else read_text(draft).strip()
    if statement and statement != shown:
        return reworded(task, statement)
    note("The statement stays as it was." + f" `{editor}` exited {code}: set EDITOR." * bool(code))
    return task
