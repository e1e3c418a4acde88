"""A run's summary as JSON. Its fields are public."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

from pytest_bakeoff.reports.cutoff import cutoff_json
from pytest_bakeoff.reports.effects import effect_json
from pytest_bakeoff.reports.groups import group_json
from pytest_bakeoff.reports.summary import AgentSummary, Summary
from pytest_bakeoff.reports.task_quality import task_notes


def summary_json(summary: Summary) -> dict[str, Any]:
    funnels = {name: asdict(funnel) for name, funnel in summary.funnels.items()}
    return {
        "format": 1,
        "label": summary.label,
        "mode": summary.mode,
        "tasks": summary.tasks,
        "recommendation": {
            "agent": summary.recommendation.agent,
            "strength": summary.recommendation.strength,
            "why": summary.recommendation.why,
        },
        "cost_usd": summary.spent.usd,
        "cost_basis": summary.spent.basis,
        "sandboxes": sorted(summary.sandboxes),
        "exit_code_tasks": summary.exit_code_tasks,
        "excused_tests": summary.excused_tests,
        "outdated": summary.outdated,
        "missing": summary.missing,
        "solved_by_none": summary.solved_by_none,
        "solved_by_all": summary.solved_by_all,
        "too_easy": bool(summary.too_easy_for),
        "own_statements": list(map(asdict, summary.own_statements)),
        "task_notes": task_notes(summary.too_easy_for, summary.own_statements),
        "effects": list(map(effect_json, summary.effects)),
        "left_out_of_effects": summary.left_out_of_effects,
        "groups": {by: list(map(group_json, groups)) for by, groups in summary.groups.items()},
        "agents": [
            _agent_json(agent, summary.agents) | {"funnel": funnels.get(agent.name)}
            for agent in summary.agents
        ],
        "comparisons": [
            {
                "agents": [comparison.first, comparison.second],
                "tasks": comparison.tasks,
                "tied": comparison.tied,
                "difference": comparison.lead.difference,
                "wins": comparison.lead.wins,
                "losses": comparison.lead.losses,
                "paired_p": comparison.lead.p,
            }
            for comparison in summary.comparisons
        ],
    }


def _agent_json(agent: AgentSummary, everyone: list[AgentSummary]) -> dict[str, Any]:
    return {
        "name": agent.name,
        "tasks": agent.tasks,
        "trials": agent.trials,
        "resolved": agent.resolved,
        "disqualified": agent.disqualified,
        "flagged": agent.flagged,
        "errors": agent.errors,
        "errors_by_wording": agent.errors_by_wording,
        "pass_rate": agent.pass_rate,
        "interval": list(agent.interval) if agent.interval else None,
        "pass_at_k": {str(k): chance for k, chance in agent.pass_at_k.items()},
        "pass_hat_k": {str(k): chance for k, chance in agent.pass_hat_k.items()},
        "minimum_detectable_effect": agent.minimum_detectable_effect,
        "tied_with": [
            each.name for each in everyone if each is not agent and agent.is_tied_with(each)
        ],
        "cost_usd": agent.spent.usd,
        "cost_basis": agent.spent.basis,
        "cost_per_passed_task": agent.cost_per_passed_task.usd,
        "cost_per_trial": agent.cost_per_trial.usd,
        "cutoff": agent.cutoff and cutoff_json(agent.cutoff),
        "patches": agent.patches and asdict(agent.patches),
        **asdict(agent.activity),
    }
