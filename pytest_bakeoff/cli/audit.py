"""Find the tasks that give their answer away, or that a correct fix could fail.

It needs no model and, without --strength, runs none of the project's code. A finding that sealing
removes, such as the fix in the repository's history, leaves a task clean. Exits 0 if it ran.

example:
  bakeoff audit tasks.jsonl --add-interfaces --filter-clean clean.jsonl
"""

from __future__ import annotations

import argparse
import json
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pytest_bakeoff.audit.auditor import Auditor, with_suggested_text
from pytest_bakeoff.audit.review import with_audit
from pytest_bakeoff.cli.arguments import file_path, is_same_file, positive
from pytest_bakeoff.cli.progress import note, status_line
from pytest_bakeoff.errors import BakeoffError, InputError
from pytest_bakeoff.formats.records import to_dict
from pytest_bakeoff.formats.tasks import Audit, Task, read_tasks, write_tasks
from pytest_bakeoff.formats.text import counted, printable, without_credentials
from pytest_bakeoff.mining.pool import usable_cores
from pytest_bakeoff.preparation.harness import Harness
from pytest_bakeoff.reports.layout import paragraph, sections, table
from pytest_bakeoff.stats.power import minimum_detectable_effect
from pytest_bakeoff.stats.rates import Tally

_TRIALS = 3


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("tasks", type=file_path, metavar="TASKS", help="a tasks file")
    add("--json", action="store_true", help="print JSON instead of text")
    add("--filter-clean", type=file_path, metavar="FILE", help="where to save the clean tasks")
    add(
        "-o",
        "--output",
        type=file_path,
        metavar="FILE",
        help="where to save every task with its audit",
    )
    add(
        "--add-interfaces",
        action="store_true",
        help="add to statements the public names and messages that their tests need",
    )
    add("--strength", action="store_true", help="also run the tests on wrong patches (slow)")
    add(
        "--jobs",
        type=positive,
        metavar="N",
        help="tasks to try at once with --strength (default: all cores)",
    )


def run(arguments: argparse.Namespace) -> int:
    output, clean_file = arguments.output, arguments.filter_clean
    for other in filter(None, (arguments.tasks, output)):
        if clean_file and is_same_file(clean_file, other):
            raise InputError(
                f"--filter-clean would drop the flagged tasks from {other}. Name another file."
            )
    harness = Harness()
    auditor = Auditor(harness)
    tasks, completed = _audit_all(arguments.tasks, auditor, arguments.add_interfaces)
    if arguments.strength:
        if output:  # Fails now, and not hours later, if it cannot be written.
            write_tasks(output, tasks)
        _try_wrong_patches(tasks, auditor, harness, arguments.jobs or usable_cores(), output)
    kept = list(filter(_is_kept, tasks))
    if output:
        write_tasks(output, tasks)
    if clean_file:
        write_tasks(clean_file, kept)
    if arguments.json:
        print(json.dumps(_as_json(tasks, len(kept)), indent=2))
        if clean_file:
            note(_describe_kept(len(kept), clean_file))
    else:
        closing = [*_totals(tasks, completed), _describe_kept(len(kept), clean_file)]
        ending = [line for text in closing for line in paragraph(text)]
        print(
            "\n".join(
                sections(_table(tasks), *map(_evidence, tasks), _sealed_findings(tasks), ending)
            )
        )
    return 0


def _audit_all(path: Path, auditor: Auditor, add_interfaces: bool) -> tuple[list[Task], int]:
    """Return the tasks with their audits, and how many statements were added to."""
    tasks, completed = [], 0
    with status_line() as set_status:
        for place, written in read_tasks(path):
            try:
                task = with_audit(written, auditor)
            except BakeoffError as error:
                raise place.error(without_credentials(str(error))) from None
            if add_interfaces and (offered := with_suggested_text(task)) is not task:
                task, completed = with_audit(offered, auditor), completed + 1
            tasks.append(task)
            set_status(f"{len(tasks):,} audited")
    return tasks, completed


def _try_wrong_patches(
    tasks: list[Task], auditor: Auditor, harness: Harness, jobs: int, output: Path | None
) -> None:
    """Run each task's tests on wrong patches. An interruption saves the findings so far."""
    from pytest_bakeoff.audit.strength import strength_findings

    def try_one(task: Task) -> None:
        findings = strength_findings(task, harness)
        task.audit = auditor.audit(task, findings)
        note(f"{task.id}  {counted(len(findings), 'finding')} of strength")

    note(f"Trying wrong patches on {counted(len(tasks), 'task')}")
    pool = ThreadPoolExecutor(jobs)
    try:
        list(pool.map(try_one, tasks))
    except BaseException:
        pool.shutdown(wait=False, cancel_futures=True)
        if output:
            write_tasks(output, tasks)
        raise
    pool.shutdown()


def _audit_of(task: Task) -> Audit:
    assert task.audit
    return task.audit


def _is_kept(task: Task) -> bool:
    is_rejected = task.review and task.review.decision == "rejected"
    is_invalid = task.validation and not task.validation.valid
    return _audit_of(task).clean and not (is_rejected or is_invalid)


def _detectable_effect(tasks: int) -> float:
    """Return the minimum detectable effect in the hardest case, a 50% pass rate by luck."""
    if not tasks:
        return 1.0
    tallies = [Tally(1, 1), Tally(0, 1)]
    return minimum_detectable_effect(tallies, tallies, tasks=tasks, trials=_TRIALS)


def _as_json(tasks: list[Task], kept: int) -> dict[str, object]:
    rows = [{"id": task.id, **to_dict(_audit_of(task))} for task in tasks]
    for row in rows:
        del row["format"], row["task_digest"]
    return {
        "format": 1,
        "tasks": rows,
        "kept": kept,
        "minimum_detectable_effect": _detectable_effect(kept),
    }


def _table(tasks: list[Task]) -> list[str]:
    rows = [["task", "verdict", "score", "leaks", "unfair", "weak", "sealed"]]
    for task in tasks:
        audit = _audit_of(task)
        kinds = Counter("sealed" if f.removed_by_sealing else f.kind for f in audit.findings)
        counts = [str(kinds[kind] or "-") for kind in ("leak", "fairness", "strength", "sealed")]
        rows.append([task.id, "clean" if audit.clean else "flagged", f"{audit.score:.2f}", *counts])
    return table(rows)


def _evidence(task: Task) -> list[str]:
    lines = []
    for finding in _audit_of(task).findings:
        if not finding.removed_by_sealing:
            sentence, *diff = finding.evidence.split("\n")
            lines += paragraph(finding.detector, "  ") + paragraph(sentence, "    ")
            lines += [f"      {printable(line)}" for line in diff]
            lines += paragraph(f"Offer: {finding.offer}", "    ") if finding.offer else []
    return lines and [*paragraph(task.id), *lines]


def _sealed_findings(tasks: list[Task]) -> list[str]:
    """Return one example per detector of the findings that sealing removes."""
    found: dict[str, dict[str, str]] = {}
    for task in tasks:
        for finding in _audit_of(task).findings:
            if finding.removed_by_sealing:
                found.setdefault(finding.detector, {}).setdefault(task.id, finding.evidence)
    lines = []
    for detector, evidence in found.items():
        name, text = next(iter(evidence.items()))
        lines += paragraph(f"{detector}: {counted(len(evidence), 'task')}, such as {name}", "  ")
        lines += paragraph(text, "    ")
    return lines and ["Removed by sealing", *lines]


def _totals(tasks: list[Task], completed: int) -> Iterator[str]:
    audits = list(map(_audit_of, tasks))
    clean = sum(audit.clean for audit in audits)
    yield f"{counted(len(tasks), 'task')}: {clean:,} clean, {len(tasks) - clean:,} flagged."
    if completed:
        yield f"What the tests need was added to {counted(completed, 'statement')}."
    savable = sum(
        not audit.clean and all(f.offer or f.removed_by_sealing for f in audit.findings)
        for audit in audits
    )
    if savable:
        yield f"--add-interfaces would save {savable:,}."


def _describe_kept(kept: int, path: Path | None) -> str:
    left = f"{counted(kept, 'task')} left" + (f", in {path}." if path else ".")
    effect = _detectable_effect(kept)
    if effect > 0.5:
        return f"{left} That is too few to detect a drop from a pass rate of 50%."
    return (
        f"{left} With {_TRIALS} trials each, that can detect a drop of "
        f"{100 * effect:.0f} points from a pass rate of 50%."
    )
