"""Shows a task to every detector, and sums up what they find."""

from __future__ import annotations

import threading
from collections.abc import Sequence

import msgspec

from pytest_bakeoff.audit.detector import OFFER_HEADING, AuditContext
from pytest_bakeoff.audit.snapshots import Archive
from pytest_bakeoff.formats.tasks import Audit, Finding, Task
from pytest_bakeoff.formats.text import one_line, without_credentials
from pytest_bakeoff.preparation.harness import Harness

_LONGEST_EVIDENCE = 300


class Auditor:
    """Safe to share between threads. It runs none of a project's code."""

    def __init__(self, harness: Harness) -> None:
        self._harness = harness
        self._archives: dict[str, Archive] = {}
        self._lock = threading.Lock()

    def audit(self, task: Task, extra: Sequence[Finding] = ()) -> Audit:
        """``extra`` has findings that were made elsewhere, such as by running tests."""
        with self._lock:
            findings = [*self._detect(task), *extra]
        objecting = {finding.detector for finding in findings if not finding.removed_by_sealing}
        return Audit(
            clean=not objecting,
            score=0.5 ** len(objecting),
            findings=findings,
            task_digest=task.digest(),
        )

    def _detect(self, task: Task) -> list[Finding]:
        if task.repo not in self._archives:
            self._archives[task.repo] = Archive(self._harness.source(task.repo))
        archive = self._archives[task.repo]
        base = archive.snapshot(task.base_commit, task.setup_patch)
        case = AuditContext(
            task, base, archive, self._harness.sandbox, self._harness.registry.languages
        )
        return [
            Finding(
                detector=detector.name,
                kind=detector.kind,
                evidence=one_line(without_credentials(clue.evidence), _LONGEST_EVIDENCE),
                removed_by_sealing=clue.removed_by_sealing,
                offer=clue.offer,
            )
            for detector in self._harness.registry.detectors.values()
            for clue in dict.fromkeys(detector.inspect(case))
        ]


def with_offers(task: Task) -> Task:
    """The task with what its ``audit`` offers added to the statement. Audit it again."""
    findings = task.audit.findings if task.audit else []
    offers = dict.fromkeys(
        each.offer for each in findings if each.offer and each.offer not in task.statement
    )
    if not offers:
        return task
    listed = "\n".join(f"- {offer}" for offer in offers)
    statement = f"{task.statement.rstrip()}\n\n{OFFER_HEADING}\n\n{listed}"
    return msgspec.structs.replace(task, statement=statement)
