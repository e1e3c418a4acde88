"""results.jsonl: one trial a line."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import msgspec

from pytest_bakeoff.formats.agents import Prices
from pytest_bakeoff.formats.flags import HARMLESS, code_of
from pytest_bakeoff.formats.reading import Place, read_values
from pytest_bakeoff.formats.records import Record, convert
from pytest_bakeoff.formats.tasks import TaskKind

# From a task, an agent and a number.
TRIAL_NAME = "{}[{}-{}]"
# A result lists no more of its failed tests than this.
MOST_FAILED_TESTS = 200

Outcome = Literal["resolved", "unresolved", "disqualified", "error"]
CostBasis = Literal["reported", "estimate", "lower-bound"]
Fault = Literal["agent", "task", "harness"]
ErrorEvidence = Literal["structured", "wording"]
Mode = Literal["fix", "reproduce"]
Stage = Literal["none", "generated", "collected", "wrong-reason", "fail-to-pass", "unsupported"]
FailureKind = Literal[
    "changed-nothing", "wrong-place", "hidden-test-failed", "broke-another-test", "timeout", "other"
]
Count = Annotated[int, msgspec.Meta(ge=0, le=10**18)]
Amount = Annotated[float, msgspec.Meta(ge=0, le=1e15)]


class UnsupportedReason(NamedTuple):
    """Why a task cannot be used in reproduce mode. A result stores it as ``CAUSE; DETAIL``."""

    cause: str
    detail: str

    def __str__(self) -> str:
        return f"{self.cause}; {self.detail}"

    @classmethod
    def from_stored(cls, reason: str) -> UnsupportedReason:
        cause, _, detail = reason.partition("; ")
        return cls(cause, detail)


class Result(Record, kw_only=True):
    """How one trial ended. A number that is not known is null, never 0."""

    label: str | None = None
    task: str
    agent: str
    trial: Annotated[int, msgspec.Meta(ge=1)]
    outcome: Outcome
    reason: str | None = None
    mode: Mode = "fix"
    # In reproduce mode, how far the agent's tests got.
    stage: Stage | None = None
    # For an error: whether the agent or its provider, the task, or the harness is at fault.
    fault: Fault | None = None
    # For an error: whether it is known from a status or an event, or only from the output's words.
    error_evidence: ErrorEvidence | None = None
    # For an unresolved trial in fix mode.
    failure_kind: FailureKind | None = None
    flags: list[str] = []
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    cache_read_tokens: Count | None = None
    cache_write_tokens: Count | None = None
    cost_usd: Amount | None = None
    cost_basis: CostBasis | None = None
    # How often the agent was started. Tokens and cost cover all of them.
    attempts: Count | None = None
    agent_seconds: Amount | None = None
    # By the clock: the checkout, the agent and grading, and any environment or control it awaited.
    trial_seconds: Amount | None = None
    sandbox: str | None = None
    sandbox_gaps: str | None = None
    history: bool = False
    disqualify_flagged: bool = False
    graded_by: str | None = None
    # The guards against tampering that did not apply, since the runner lacks them.
    missing_guards: list[str] = []
    failed_tests: list[str] = []
    # How many tests failed without counting, since they fail with the solution or before it.
    excused_tests: int = 0
    # The task's repository by a short name, never by its path or address.
    repo: str | None = None
    kind: TaskKind | None = None
    language: str | None = None
    solution_lines: Count | None = None
    patch_lines: Count | None = None
    patch_files: Count | None = None
    stray_files: Count | None = None
    stray_paths: list[str] = []
    # Whether the patch passed each check. None where the check does not count.
    checks: dict[str, bool | None] | None = None
    steps: Count | None = None
    tool_calls: Count | None = None
    # How often each MCP server and skill was used, with 0 for one that was only on offer.
    mcp_calls: dict[str, Count] | None = None
    skill_uses: dict[str, Count] | None = None
    # For an agent from a matrix: the name of its entry, and its value on each axis, in order.
    experiment: str | None = None
    axes: dict[str, str] | None = None
    # Its place among the agents of that matrix, from 0. The first has each axis's first value.
    matrix_index: Count | None = None
    model: str | None = None
    agent_version: str | None = None
    # Its keys in agents.json, without secrets.
    agent_config: dict[str, Any] | None = None
    harness_version: str | None = None
    price_per_1k: Prices | None = None
    cutoff: str | None = None
    fixed_date: str | None = None
    # The model that wrote the task's statement, or the agent's name if it has no model.
    statement_writer: str | None = None
    task_digest: str | None = None
    agent_digest: str | None = None
    # Whether the stored patch is whole, and can be graded again.
    regradable: bool = False
    # Which part of a run this is, as "2/4", and how many trials that part has in all.
    shard: str | None = None
    planned: Count | None = None
    # For a pilot: how many of the whole run's tasks it has, as "5/40".
    sample: str | None = None
    finished_at: str | None = None
    artifacts: str | None = None

    @property
    def is_of_control(self) -> bool:
        """Whether the agent is gold or noop, which check the tasks and are not candidates."""
        return (self.agent_config or {}).get("preset") in ("gold", "noop")

    @property
    def is_flagged(self) -> bool:
        """Whether it has a flag that suggests cheating."""
        return any(code_of(flag) not in HARMLESS for flag in self.flags)


class TrialState(msgspec.Struct):
    """A result and the texts kept with it, by file name, on their way to the store."""

    result: Result
    artifacts: dict[str, str] = {}
    # Whose further trials its error would end too, so that they must not start.
    stops: Literal["agent", "run"] | None = None


def read_results(path: Path, on_torn_line: Callable[[Place], None]) -> Iterator[Result]:
    """Yield each result of a file. A line that was cut short goes to ``on_torn_line``."""
    for place, value in read_values(path, on_torn_line=on_torn_line):
        yield convert(value, Result, place)
