"""How far each agent's tests got, in reproduce mode."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from pytest_bakeoff.formats.results import UnsupportedReason
from pytest_bakeoff.formats.text import counted, one_line
from pytest_bakeoff.reports import formatting
from pytest_bakeoff.reports.runs import AgentRun
from pytest_bakeoff.reports.spending import Spending

_STAGES = ("none", "generated", "collected", "wrong-reason", "fail-to-pass")


@dataclass(frozen=True)
class ReproductionFunnel:
    """The number of scored trials that reached each stage, and totals over every attempt."""

    trials: int
    generated: int
    collected: int
    fails_on_base: int
    passes_with_fix: int
    wrong_reason: int
    # Trials that were not run, by why.
    unsupported: dict[str, int]
    agent_seconds: float | None
    input_tokens: int | None
    output_tokens: int | None


def funnel_of(agent: AgentRun) -> ReproductionFunnel:
    stages = Counter[str](each.stage or "none" for group in agent.scored.values() for each in group)

    def reached(stage: str) -> int:
        return sum(stages[each] for each in _STAGES[_STAGES.index(stage) :])

    paid = [each for each in agent.attempts if each.attempts != 0]
    seconds = [each.agent_seconds for each in paid if each.agent_seconds is not None]
    return ReproductionFunnel(
        trials=stages.total(),
        generated=reached("generated"),
        collected=reached("collected"),
        fails_on_base=reached("wrong-reason"),
        passes_with_fix=stages["fail-to-pass"],
        wrong_reason=stages["wrong-reason"],
        unsupported=dict(
            Counter(
                UnsupportedReason.from_stored(each.reason or "no reason given").cause
                for each in agent.unsupported
            )
        ),
        agent_seconds=round(sum(seconds), 3) if seconds else None,
        input_tokens=_total(each.input_tokens for each in paid),
        output_tokens=_total(each.output_tokens for each in paid),
    )


def funnel_rows(funnels: Mapping[str, ReproductionFunnel]) -> Sequence[Sequence[str]]:
    header = "agent", "trials", "generated", "collected", "fails on base", "passes with fix"
    return [
        header,
        *(
            (
                name,
                *map(
                    _shown, (f.trials, f.generated, f.collected, f.fails_on_base, f.passes_with_fix)
                ),
            )
            for name, f in funnels.items()
        ),
    ]


def loss_rows(
    funnels: Mapping[str, ReproductionFunnel], spent: Mapping[str, Spending]
) -> Sequence[Sequence[str]]:
    return [
        ("agent", "wrong reason", "unsupported", "time", "tokens in", "out", "price"),
        *(
            (
                name,
                _shown(funnel.wrong_reason),
                _shown(sum(funnel.unsupported.values())),
                "unknown"
                if funnel.agent_seconds is None
                else formatting.seconds(funnel.agent_seconds),
                _shown(funnel.input_tokens),
                _shown(funnel.output_tokens),
                formatting.money(spent[name]),
            )
            for name, funnel in funnels.items()
        ),
    ]


def unsupported_notes(funnels: Mapping[str, ReproductionFunnel]) -> Iterator[str]:
    reasons = sum((Counter(each.unsupported) for each in funnels.values()), Counter[str]())
    for why, count in reasons.most_common():
        yield f"{counted(count, 'trial')} unsupported, and not scored. The task: {one_line(why)}."


def _total(counts: Iterable[int | None]) -> int | None:
    every = list(counts)
    return None if None in every else sum(filter(None, every))


def _shown(count: int | None) -> str:
    return "unknown" if count is None else f"{count:,}"
