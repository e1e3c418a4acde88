"""Recommending an agent from shared tasks, no more firmly than they support."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Literal, NamedTuple

from pytest_bakeoff.formats.text import counted, listing
from pytest_bakeoff.reports.formatting import join_with_and, money, percent
from pytest_bakeoff.reports.pairs import MIN_SHARED_TASKS, Candidate, Pair
from pytest_bakeoff.reports.runs import Run
from pytest_bakeoff.reports.spending import Spending
from pytest_bakeoff.stats.rates import pass_rate

MARGIN = 5
_MAX_PAIRS_DESCRIBED = 3


class Recommendation(NamedTuple):
    """Which agent to use. ``sentence`` is the answer, and ``reasons`` its evidence and limits."""

    agent: str | None
    strength: Literal["clear", "lean", "none"]
    sentence: str
    reasons: str = ""
    # Without an agent: those that the choice is between, if any.
    contenders: tuple[str, ...] = ()

    @property
    def why(self) -> str:
        return f"{self.sentence} {self.reasons}".strip()


def recommend(
    run: Run, margin: float = MARGIN, *, incomplete: bool = False, pilot: bool = False
) -> Recommendation:
    """Return which agent to use, and why. ``margin`` is in points of pass rate."""
    candidates = [Candidate(name, each) for name, each in run.agents.items() if not each.is_control]
    chooser = _Chooser(candidates, margin)
    answer = chooser.choose()
    reasons = [answer.reasons, *chooser.exclusions()]
    if incomplete:
        reasons.append("The run is incomplete, so this may change.")
    elif pilot:
        reasons.append("This is a pilot, so the whole run may change it.")
    if controls := sorted(name for name, each in run.agents.items() if each.is_control):
        reasons.append(f"Controls are not candidates: {join_with_and(controls)}.")
    return answer._replace(reasons=" ".join(filter(None, reasons)))


class _Chooser:
    """Applies the rules in docs/results.md. Only ``eligible`` candidates can be recommended."""

    def __init__(self, candidates: list[Candidate], margin: float) -> None:
        # The order decides nothing. With the likely best first, most pairs are never computed.
        self._candidates = sorted(candidates, key=lambda each: (-_overall_rate(each), each.name))
        self._margin = margin / 100
        self._margin_text = f"{margin:g} point{'s' * (margin != 1)}"
        self._pair = cache(lambda first, second: Pair(first, second, len(candidates)))
        self._eligible = [
            each
            for each in self._candidates
            if not each.run.has_too_many_errors
            and any(pair.is_comparable for pair in self._pairs(each, self._candidates))
        ]

    def choose(self) -> Recommendation:
        scored = [each for each in self._candidates if each.run.tallies]
        if not scored:
            return Recommendation(
                None, "none", "No candidate was scored, so there is none to choose."
            )
        if not any(map(_overall_rate, scored)):
            return Recommendation(None, "none", "No candidate passed a single trial.")
        if len(scored) == 1:
            return _no_recommendation(f"{scored[0].name} is the only candidate that was scored")
        if not self._eligible:
            names = join_with_and([each.name for each in scored])
            return _no_recommendation(f"{names} cannot be compared")
        leaders = self._trailing_by_at_most(0)
        if not leaders:
            return _no_recommendation(
                "the shared tasks put no candidate ahead of all that can be judged"
            )
        return self._cheapest_within_margin(leaders) or self._best(leaders[0]) or self._lean()

    def exclusions(self) -> Iterator[str]:
        """Yield why each candidate that is not eligible cannot be recommended."""
        isolated = []
        for each in self._candidates:
            if each.run.has_too_many_errors:
                yield (
                    f"{each.name} cannot be recommended: it has errors in "
                    f"{len(each.run.errors):,} of its {counted(each.run.trials, 'trial')}, "
                    "over a fifth."
                )
            elif each not in self._eligible:
                isolated.append(each.name)
        if isolated and sum(bool(each.run.tallies) for each in self._candidates) > 1:
            yield (
                f"Too few shared tasks (under {MIN_SHARED_TASKS}) to recommend "
                f"{listing(sorted(isolated))}."
            )

    def _cheapest_within_margin(self, leaders: list[Candidate]) -> Recommendation | None:
        shown = [
            each
            for each in self._eligible
            if all(
                pair.is_shown_within(self._margin) for pair in self._pairs(each, self._candidates)
            )
        ]
        for each in shown:
            # Being the only one shown is not enough: cost must favour it over some real rival.
            rivals = list(self._pairs(each, dict.fromkeys([*leaders, *shown]))) or [
                pair for pair in self._pairs(each, self._candidates) if not pair.is_shown_better
            ]
            if rivals and all(pair.is_shown_cheaper for pair in rivals):
                within = f"within {self._margin_text} of the best"
                claim = f"it is the cheapest of those shown to be {within}"
                return Recommendation(
                    each.name, "clear", f"Use {each.name}: {claim}.", _evidence(rivals)
                )
        return None

    def _best(self, leader: Candidate) -> Recommendation | None:
        pairs = list(self._pairs(leader, self._candidates))
        if not all(pair.is_shown_better for pair in pairs):
            return None
        sentence = f"Use {leader.name}: it passes clearly more than any other candidate."
        return Recommendation(leader.name, "clear", sentence, _evidence(pairs))

    def _lean(self) -> Recommendation:
        close = [
            each
            for each in self._trailing_by_at_most(self._margin)
            if not any(self._pair(other, each).is_shown_better for other in self._rivals(each))
        ]
        if not close:
            return _no_recommendation("each candidate is behind another on shared tasks")
        if len(close) == 1:
            return self._lean_to_leader(close[0])
        for each in close:
            pairs = list(self._pairs(each, close))
            if all(pair.is_cheaper for pair in pairs):
                sentence = (
                    f"Lean to {each.name} for its lower cost per pass: it is within "
                    f"{self._margin_text} of the best as measured, but that is not proven."
                )
                return Recommendation(each.name, "lean", sentence, _evidence(pairs))
        return self._tie(close)

    def _tie(self, close: list[Candidate]) -> Recommendation:
        """Name those of ``close`` that no other of them beats on cost."""
        cheap = [each for each in close if not any(self._pair(o, each).is_cheaper for o in close)]
        tied = cheap if len(cheap) > 1 else close
        unpriced = [each.name for each in tied if not each.is_priced(list(each.run.tallies))]
        cost = f"it is not fully known for {listing(unpriced)}" if unpriced else "none is cheapest"
        dearer = [each.name for each in close if each not in tied]
        return Recommendation(
            None,
            "none",
            f"No clear winner: {join_with_and([each.name for each in tied])} "
            f"are within {self._margin_text} of the best as measured.",
            f"{_evidence(list(self._pairs(tied[0], tied)))} Cost cannot decide, as {cost}."
            + f" As close, but dearer: {listing(dearer)}." * bool(dearer),
            tuple(each.name for each in tied),
        )

    def _lean_to_leader(self, leader: Candidate) -> Recommendation:
        pairs = list(self._pairs(leader, self._rivals(leader)))
        if not any(pair.difference > 0 for pair in pairs):
            return _no_recommendation(
                f"{leader.name} is no better than those that cannot be judged"
            )
        if by_chance := [len(pair.tasks) for pair in pairs if not pair.is_significantly_ahead]:
            sample = counted(min(by_chance), "shared task")
            claim = f"it passes the most, but on {sample} its lead could be chance"
        elif not all(pair.is_shown_better for pair in pairs):
            errors = counted(len(leader.run.errors), "error")
            claim = f"it passes the most, but not clearly if its {errors} would have been failures"
        else:
            claim = "it passes clearly more than the other candidates that can be judged"
        return Recommendation(
            leader.name, "lean", f"Lean to {leader.name}: {claim}.", _evidence(pairs)
        )

    def _trailing_by_at_most(self, gap: float) -> list[Candidate]:
        return [
            each
            for each in self._eligible
            if all(
                pair.is_comparable and pair.difference >= -round(gap, 9)
                for pair in self._pairs(each, self._rivals(each))
            )
        ]

    def _rivals(self, candidate: Candidate) -> list[Candidate]:
        """Return the other eligible candidates or, if there is none, the comparable ones."""
        return [each for each in self._eligible if each is not candidate] or [
            pair.second for pair in self._pairs(candidate, self._candidates) if pair.is_comparable
        ]

    def _pairs(self, first: Candidate, others: Iterable[Candidate]) -> Iterator[Pair]:
        return (self._pair(first, other) for other in others if other is not first)


def _overall_rate(candidate: Candidate) -> float:
    tallies = list(candidate.run.tallies.values())
    return pass_rate(tallies) if tallies else 0


def _no_recommendation(reason: str) -> Recommendation:
    return Recommendation(None, "none", f"No recommendation: {reason}.")


def _evidence(pairs: list[Pair]) -> str:
    """Describe the pairs with the strongest rivals."""
    scores: dict[tuple[str, ...], list[str]] = {}
    for pair in sorted(pairs, key=lambda pair: pair.difference)[:_MAX_PAIRS_DESCRIBED]:
        same_tasks = scores.setdefault(tuple(pair.tasks), [_score(pair.first, pair.tasks)])
        same_tasks.append(_score(pair.second, pair.tasks))
    return " ".join(
        f"On {counted(len(tasks), 'shared task')}, {', '.join(each[:-1])}, and {each[-1]}."
        for tasks, each in scores.items()
    )


def _score(candidate: Candidate, tasks: list[str]) -> str:
    score = f"{candidate.name} passes {percent(pass_rate(candidate.tallies(tasks)))}"
    if (cost := candidate.cost_per_pass(tasks)) is None:
        return score
    estimated = any(each.cost_basis == "estimate" for each in candidate.run.attempts)
    return f"{score} at {money(Spending(cost, 'estimate' if estimated else 'reported'))} a pass"
