"""Mining: scan the history, draft each candidate, validate it, and write down the verdict."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from pathlib import Path

from pytest_bakeoff.formats.issues import Issue
from pytest_bakeoff.formats.tasks import Task, TaskType
from pytest_bakeoff.mining.candidates import Drafter
from pytest_bakeoff.mining.funnel import Event
from pytest_bakeoff.mining.history import Change, resolve_range, walk
from pytest_bakeoff.mining.memory import Memory
from pytest_bakeoff.mining.merges import Merges
from pytest_bakeoff.mining.output import RejectedFile, TasksFile
from pytest_bakeoff.mining.pool import Pool, TaskOrRejection, as_rejection, usable_cores, validating
from pytest_bakeoff.mining.screening import Screen
from pytest_bakeoff.mining.synthetic import Reverter
from pytest_bakeoff.preparation.harness import Harness
from pytest_bakeoff.registry import Registry
from pytest_bakeoff.session.task_filter import TaskCriteria
from pytest_bakeoff.statements.issue_links import Tracker
from pytest_bakeoff.validation.rejection import Rejection
from pytest_bakeoff.workspace.objects import ObjectStore
from pytest_bakeoff.workspace.source import SourceRepository


@dataclass(frozen=True)
class MiningOptions:
    output: Path
    rejected: Path | None = None
    limit: int | None = None
    since: datetime | None = None
    revisions: str | None = None
    jobs: int | None = None
    test_paths: Sequence[str] = ()
    type: TaskType = "known-answer"
    wanted: TaskCriteria = field(default_factory=TaskCriteria)
    issues: Sequence[Issue] = ()
    retry_rejected: bool = False


def mine(
    source: SourceRepository,
    options: MiningOptions,
    harness: Harness | None,
    on_event: Callable[[Event], None] = lambda event: None,
) -> None:
    """Add the repository's tasks to ``options.output``; without a harness, unvalidated.

    Call it from the main thread, where ``on_event`` is called too.
    """
    span = resolve_range(source, options.revisions)
    languages = (harness.registry if harness else Registry()).languages
    limit = options.limit or math.inf
    with ExitStack() as stack:
        tasks = stack.enter_context(
            closing(TasksFile(options.output, options.type, languages, options.test_paths))
        )
        rejected = None
        if options.rejected:
            rejected = stack.enter_context(closing(RejectedFile(options.rejected)))
        memory = Memory(options.output, harness) if harness else None
        if memory and (tasks.was_empty or options.retry_rejected):
            memory.forget()
        store = stack.enter_context(closing(ObjectStore(source.store.git_dir, keep_alive=True)))
        screen = Screen(store, tasks.fingerprints)
        reverter = None
        if options.type == "synthetic":
            reverter = Reverter(store, span.tip, languages, options.test_paths)
        tracker = Tracker(options.issues)
        drafter = Drafter(source, store, screen, tracker, options.wanted, reverter)
        changes = stack.enter_context(
            closing(walk(source, span, options.since, languages, options.test_paths))
        )
        pool = stack.enter_context(validating(options.jobs or usable_cores()))
        run = _Run(
            store,
            drafter,
            screen,
            options.wanted,
            harness,
            memory,
            pool,
            tasks,
            rejected,
            on_event,
        )
        merges = Merges(store, span.excluded, options.since)
        for position, change in enumerate(merges.opened(changes)):
            run.consider(change, position)
            # Go on only when an older task is sure to be needed, whatever the running ones give.
            while pool and run.found + len(pool) >= limit:
                pool.wait_for_one()
            if run.found >= limit:
                break


@dataclass
class _Run:
    store: ObjectStore
    drafter: Drafter
    screen: Screen
    wanted: TaskCriteria
    harness: Harness | None
    memory: Memory | None
    pool: Pool
    tasks: TasksFile
    rejected: RejectedFile | None
    on_event: Callable[[Event], None]
    found: int = 0

    def consider(self, change: Change, position: int) -> None:
        commit = change.commit
        self.screen.note_reverts(change)
        if known := self.tasks.find(commit, position):
            self.screen.note_task(change)
            if unwanted := self.wanted.objection(known.kind, known.size):
                self.on_event(Event("rejected", commit, rejection=unwanted))
            else:
                self.found += 1
                self.on_event(Event("known", commit, validated=known.valid))
        elif reason := change.why_not_candidate(self.store):
            self.on_event(Event("passed-over", commit, rejection=Rejection(reason, "")))
        elif isinstance(draft := self._draft(change), Task) and self.harness:
            self._validate(commit, position, draft, self.harness)
        else:
            self._record(commit, position, None, draft)

    def _validate(self, commit: str, position: int, draft: Task, harness: Harness) -> None:
        if self.memory and (rejection := self.memory.recall(draft)):
            if self.rejected:
                self.rejected.add(commit, position, rejection, validated=True)
            self.on_event(Event("remembered", commit, draft, rejection))
        else:
            self.on_event(Event("started", commit, draft))
            self.pool.start(draft, harness, partial(self._record, commit, position, draft))

    def _draft(self, change: Change) -> TaskOrRejection:
        try:
            draft = self.drafter.draft(change)
        except Exception as error:
            return as_rejection(error)
        if isinstance(draft, Task) and self.tasks.has_id(draft):
            return Rejection("id-taken", f"Rename the task {draft.id}, or restore its fix_commit.")
        return draft

    def _record(
        self, commit: str, position: int, ran: Task | None, verdict: TaskOrRejection
    ) -> None:
        validated = ran is not None
        if isinstance(verdict, Task):
            self.tasks.add(verdict, position)
            self.found += 1
            if self.rejected:
                self.rejected.withdraw(commit)
            self.on_event(Event("kept", commit, verdict, validated=validated))
        else:
            if ran and self.memory:
                self.memory.keep(ran, verdict)
            if self.rejected:
                self.rejected.add(commit, position, verdict, validated)
            self.on_event(Event("rejected", commit, ran, verdict, validated))
