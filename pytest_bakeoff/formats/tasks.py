"""tasks.jsonl: one task a line."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from pytest_bakeoff.errors import InputError
from pytest_bakeoff.formats.dates import parse_date
from pytest_bakeoff.formats.limits import LARGEST_PATCH_MB, ResourceLimits, Seconds
from pytest_bakeoff.formats.reading import Place, read_values, resolve_path
from pytest_bakeoff.formats.records import Record, convert, digest, to_json
from pytest_bakeoff.formats.repository_lookup import locate_repository
from pytest_bakeoff.formats.services import ServiceSpec, service_problems
from pytest_bakeoff.formats.settings import report_problems
from pytest_bakeoff.formats.text import problem_with_name
from pytest_bakeoff.formats.writing import replace_file

NonBlankStr = Annotated[str, msgspec.Meta(pattern=r"\S")]
TaskType = Literal["known-answer", "synthetic", "combined", "open-limitation"]
TaskKind = Literal["fix", "feature"]
FindingKind = Literal["leak", "fairness", "strength"]
StatementAge = Literal["before-fix", "edited-after-fix", "unknown"]
# Begins the reason for which an unfair test was set aside.
UNFAIR = "unfair: "
# The reason for a test that grading does not even start.
INTERRUPTS = "hangs or ends the process with the fix too"


class EnvironmentSpec(Record, kw_only=True, omit_defaults=True):
    """Enough to rebuild a task's environment on another machine."""

    kind: str | None = None
    runner: str | None = None
    interpreter: str | None = None
    dependencies: list[str] = []
    versions_from: str | None = None
    as_of: str | None = None
    version_tag: str | None = None
    test_paths: list[str] = []
    test_env: dict[str, str | bool] = {}
    test_network: list[str] = []
    test_read: list[str] = []
    project_dir: str | None = None
    install_command: str | None = None
    build_command: str | None = None
    test_command: str | None = None
    test_timeout: Seconds | None = None
    test_limits: ResourceLimits | None = None
    requirements: list[str] = []
    exclude_dependencies: list[str] = []
    source_paths: list[str] = []
    services: dict[str, ServiceSpec] = {}
    setup_command: str | None = None
    test_report: str | None = None

    @property
    def folder(self) -> str:
        """The package's folder within the checkout; "" is the top."""
        return "" if self.project_dir == "." else self.project_dir or ""


class HiddenTestFailure(Record, kw_only=True, omit_defaults=True):
    """How a hidden test failed before the fix. ``line`` is where, in the test's own file."""

    test: str
    message: str
    line: int | None = None


class Validation(Record, kw_only=True, omit_defaults=True):
    """What each of the four checks showed, and the tests that were left out of grading."""

    valid: bool = True
    # Whether tests outside the task's own files ran only once, with the solution.
    partial: bool = False
    checks: dict[str, str] = {}
    set_aside: dict[str, str] = {}
    failures: list[HiddenTestFailure] = []
    # What was changed in the environment, without a setting, to make the tests run.
    repairs: list[str] = []
    # Files of the base commit that the clone lacked, and that the tests did without.
    missing_files: list[str] = []
    sandbox: str | None = None
    seconds: float | None = None
    # In whole seconds: one run of the suite, and the longest that it printed nothing, if long.
    suite_seconds: int = 0
    longest_silence: int = 0

    @property
    def unfair_tests(self) -> dict[str, str]:
        """The tests that were set aside as unfair. Later validations keep them aside."""
        return {test: why for test, why in self.set_aside.items() if why.startswith(UNFAIR)}

    @property
    def interrupting_tests(self) -> set[str]:
        """The tests that were set aside because they hang or end the process."""
        return {test for test, why in self.set_aside.items() if why == INTERRUPTS}


class Finding(Record, kw_only=True):
    """One problem that an audit detector found. ``offer`` is text to add to the statement."""

    detector: str
    kind: FindingKind
    evidence: str
    removed_by_sealing: bool = False
    offer: str | None = None
    # The hidden tests without which the problem would be gone.
    tests: list[str] = []


class Author(Record, kw_only=True):
    """The agent that wrote a statement or judged a task, and what that cost."""

    agent: str
    model: str | None = None
    cost_usd: Annotated[float, msgspec.Meta(ge=0, le=1e15)] | None = None


class Audit(Record, kw_only=True):
    """The result of auditing a task.

    It is clean, and scores 1, if sealing removes every finding.
    """

    clean: bool
    score: float = 1.0
    findings: list[Finding] = []
    task_digest: str | None = None
    solution_digest: str | None = None
    judge: Author | None = None


class Size(Record, kw_only=True, omit_defaults=True):
    """The source that a solution changes: its files, and the lines added plus those removed."""

    files: int
    lines: int


class Review(Record, kw_only=True, omit_defaults=True):
    """What a reviewer decided. Runs leave a rejected task out."""

    decision: Literal["accepted", "rejected"]
    note: str | None = None


class Task(Record, kw_only=True, omit_defaults=True):
    """A problem to solve in a repository, and the hidden tests that grade a solution."""

    id: NonBlankStr
    type: TaskType = "known-answer"
    kind: TaskKind | None = None
    size: Size | None = None
    difficulty: Annotated[float, msgspec.Meta(ge=0, le=1)] | None = None
    repo: NonBlankStr
    base_commit: NonBlankStr
    fix_commit: str | None = None
    # The commits of a combined task, oldest first.
    parts: list[str] = []
    base_date: str | None = None
    fixed_date: str | None = None
    statement: NonBlankStr
    statement_source: str | None = None
    statement_age: StatementAge | None = None
    # Whether the statement said too little to work from when it was mined.
    statement_thin: bool = False
    statement_original: str | None = None
    statement_writer: Author | None = None
    solution_patch: str | None = None
    test_patch: str | None = None
    setup_patch: str | None = None
    fail_to_pass: list[str] = []
    pass_to_pass: list[str] = []
    repro_command: str | None = None
    regression_command: str | None = None
    environment: EnvironmentSpec | None = None
    license: str | None = None
    validation: Validation | None = None
    audit: Audit | None = None
    review: Review | None = None

    @property
    def fix_commits(self) -> list[str]:
        """Every commit that holds some of the solution."""
        return list(dict.fromkeys(filter(None, [*self.parts, self.fix_commit])))

    @property
    def is_audited(self) -> bool:
        """False too if the task has changed since its audit."""
        return (
            self.audit is not None
            and self.audit.task_digest == self.digest()
            # An audit of release 0.1.0 has none.
            and self.audit.solution_digest in (None, self.solution_digest())
        )

    @property
    def is_usable(self) -> bool:
        """False if a reviewer has rejected the task, or validation has found it invalid."""
        is_rejected = self.review and self.review.decision == "rejected"
        return not (is_rejected or (self.validation and not self.validation.valid))

    @property
    def oversized_patch(self) -> str | None:
        """The name of a patch that is over the limit."""
        fields = ("solution_patch", "test_patch", "setup_patch")
        return next(
            (f for f in fields if len(getattr(self, f) or "") > LARGEST_PATCH_MB * 2**20), None
        )

    def solution_digest(self) -> str:
        """Return a digest of the solution, which ``digest`` leaves out."""
        return digest(self.solution_patch)

    def digest(self) -> str:
        """Return a hash of what the agent is given and of how its work is graded."""
        return digest(
            self.base_commit,
            self.statement,
            self.setup_patch,
            self.test_patch,
            sorted(self.fail_to_pass),
            sorted(self.pass_to_pass),
            self.repro_command,
            self.regression_command,
            self.environment,
        )


def is_url(repo: str) -> bool:
    return bool(re.match(r"\w[\w+.-]*://|[\w.-]+@[\w.-]+:", repo))


def read_tasks(path: Path, *, per_repository: bool = False) -> Iterator[tuple[Place, Task]]:
    """Yield every task of a file, with ``repo`` made absolute.

    An id may be used once in the file or, with ``per_repository``, once for each ``repo``.
    """
    first_line: dict[tuple[str, str | None], int] = {}
    located: dict[str, str] = {}
    for place, value in read_values(path):
        task = _to_task(value, place)
        if (key := (task.id, task.repo if per_repository else None)) in first_line:
            raise place.error(
                f"the id {task.id!r} is already used on line {first_line[key]}. "
                "Rename or remove one of the two."
            )
        first_line[key] = place.line
        if not (is_url(task.repo) or task.repo in located):
            found = locate_repository(Path(task.repo), task.base_commit, path.parent)
            located[task.repo] = str(found)
        task.repo = located.get(task.repo, task.repo)
        yield place, task
    if not first_line:
        raise InputError(f"{path}: no tasks. Make some with `bakeoff mine REPO -o {path.name}`.")


def task_line(task: Task, path: Path) -> str:
    """Return the task as a line of the file at ``path``; a local ``repo`` is written relative to
    it.
    """
    repo = task.repo if is_url(task.repo) else _relative_to_file(os.getcwd(), path, task.repo)
    unknown = {**task.unknown, "type": task.type}  # Written even when it is the default.
    return to_json(msgspec.structs.replace(task, repo=repo, unknown=unknown)) + "\n"


def write_tasks(path: Path, tasks: Iterable[Task]) -> None:
    replace_file(path, (task_line(task, path) for task in tasks))


@lru_cache(maxsize=16)
def _relative_to_file(cwd: str, path: Path, repo: str) -> str:
    return os.path.relpath(Path(cwd, repo), Path(cwd, path).resolve().parent)


def _to_task(value: Any, place: Place) -> Task:
    if isinstance(value, dict):
        # Other tools write null for a field that they leave out.
        known = Task.__struct_fields__
        value = {key: item for key, item in value.items() if item is not None or key not in known}
    task = convert(value, Task, place)
    if problem := problem_with_name(task.id):
        raise place.error(f"the id {task.id!r} {problem}")
    if not (task.fail_to_pass or task.repro_command or task.test_patch):
        raise place.error(
            f"task {task.id!r} has no way to be graded. Add 'fail_to_pass' (test ids) "
            "or 'repro_command' (a command that exits 0 once the problem is solved)."
        )
    if spec := task.environment:
        for mistake in service_problems(spec.services, spec.test_env, spec.setup_command):
            raise place.error(f"task {task.id!r}: {mistake}")
        for mistake in report_problems(spec.test_report, spec.test_command):
            raise place.error(f"task {task.id!r}: {mistake}")
    if field := task.oversized_patch:
        raise place.error(f"{field} is over {LARGEST_PATCH_MB} MB. Shorten it or remove the task.")
    for field in ("base_date", "fixed_date"):
        if written := getattr(task, field):
            try:
                setattr(task, field, parse_date(written).isoformat())
            except ValueError as error:
                raise place.error(f"{field}: {error}") from None
    if not is_url(task.repo):
        task.repo = str(resolve_path(task.repo, place.path.parent))
    return task
