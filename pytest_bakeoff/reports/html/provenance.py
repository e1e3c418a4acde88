"""What was run, so that someone else can run it again."""

from __future__ import annotations

import json
from collections.abc import Iterable

from pytest_bakeoff.formats.records import digest
from pytest_bakeoff.reports.runs import AgentRun, Run


def run_facts(run: Run) -> dict[str, str]:
    attempts = run.attempts
    times = sorted(each.finished_at for each in attempts if each.finished_at)
    return _known(
        {
            "label": [run.label],
            "first trial ended": times[:1],
            "last trial ended": times[-1:],
            "pytest-bakeoff": (each.harness_version for each in attempts),
            "sandbox": (each.sandbox for each in attempts),
            "graded by": (each.graded_by for each in attempts),
            "earlier commits": ("shown" if each.history else "hidden" for each in attempts),
            "trials of each task": [str(max((each.trial for each in attempts), default=0))],
            "shards": (each.shard for each in attempts),
            "digest of all tasks": [digest(sorted(run.task_digests.items()))]
            if run.task_digests
            else [],
        }
    )


def agent_facts(agent: AgentRun) -> dict[str, str]:
    config = next(
        (each.agent_config for each in reversed(agent.attempts) if each.agent_config), None
    )
    return _known(
        {
            "model": (each.model for each in agent.attempts),
            "version": (each.agent_version for each in agent.attempts),
            "digest": [agent.digest],
            "configuration": [json.dumps(config, indent=2, ensure_ascii=False)] if config else [],
        }
    )


def _known(facts: dict[str, Iterable[str | None]]) -> dict[str, str]:
    joined = {name: ", ".join(sorted(set(filter(None, each)))) for name, each in facts.items()}
    return {name: value for name, value in joined.items() if value}
