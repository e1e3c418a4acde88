"""Decide, for all the workers of a run, whether a trial may start."""

from __future__ import annotations

import math
import threading
from collections import Counter
from collections.abc import Iterable
from typing import Protocol

import msgspec

from pytest_bakeoff.agents.agent import Agent
from pytest_bakeoff.formats.results import Result, TrialState
from pytest_bakeoff.session.sampling import Pilot
from pytest_bakeoff.store.journal import Journal
from pytest_bakeoff.trial.trial import needs_no_agent

ERRORS_IN_A_ROW = 3


class Admission(msgspec.Struct):
    """The dispatcher's answer to a trial that asks to start."""

    # Why the trial does not run at all.
    refusal: str | None = None
    # Ask again shortly: the agent is at its limit of parallel trials.
    wait: bool = False
    # The state in which an earlier run left the trial.
    earlier: TrialState | None = None


class DispatcherProtocol(Protocol):
    """The calls that a trial makes to the dispatcher, which may be on another machine."""

    def declare_pilot(self, pilot: Pilot) -> None:
        """Tell the controller of the sample, which only a process that collects can draw."""

    def admit(self, trial: str, agent: str) -> Admission:
        """Decide whether the trial may start. An admitted trial must be released."""

    def checkpoint(self, trial: str, state: TrialState) -> bool:
        """Save the state in case of a crash, and return whether more may be spent."""

    def finish(self, trial: str, state: TrialState) -> None:
        """Save the trial's final state, and count its cost and errors."""

    def release(self, trial: str) -> None:
        """Free the trial's place under ``max_parallel``, whether or not it finished."""


class Dispatcher:
    """Enforces the cost cap and ``max_parallel``, and stops failing agents. Thread-safe."""

    def __init__(
        self,
        journal: Journal,
        agents: Iterable[Agent],
        max_cost: float | None = None,
        earlier: Iterable[Result] = (),
    ) -> None:
        self.journal = journal
        self.pilot: Pilot | None = None
        self.finished: set[str] = set()
        self.not_run: Counter[tuple[str, str]] = Counter()
        self.stopped_agents: dict[str, str] = {}
        # The error that stopped the whole run, if a trial's did.
        self.fatal_error: str | None = None
        self.unpriced_agents: set[str] = set()
        self._agents = {agent.name: agent for agent in agents}
        self._max_cost = math.inf if max_cost is None else max_cost
        self._finished_cost = math.fsum(result.cost_usd or 0 for result in earlier)
        self._running_costs: dict[str, float] = {}
        self._running: dict[str, str] = {}
        self._latest_errors: dict[str, list[str]] = {}
        self._agent_refusals: dict[str, str] = {}
        self._halt_reason: str | None = None
        self._lock = threading.RLock()

    @property
    def spent(self) -> float:
        with self._lock:
            return round(self._finished_cost + sum(self._running_costs.values()), 8)

    @property
    def running(self) -> int:
        return len(self._running)

    def halt(self, reason: str) -> None:
        """Start no more trials."""
        self._halt_reason = reason

    def declare_pilot(self, pilot: Pilot) -> None:
        self.pilot = pilot

    def admit(self, trial: str, agent: str) -> Admission:
        with self._lock:
            earlier = self.journal.read(trial)
            if not (earlier and needs_no_agent(earlier)):
                if refusal := self._refusal(agent):
                    self.not_run[agent, refusal] += 1
                    return Admission(refusal=refusal)
                if self._is_at_limit(self._agents[agent]):
                    return Admission(wait=True)
            self._running[trial] = agent
            self.finished.discard(trial)
            return Admission(earlier=earlier)

    def checkpoint(self, trial: str, state: TrialState) -> bool:
        self.journal.write(trial, state)
        with self._lock:
            self._running_costs[trial] = state.result.cost_usd or 0
            return self._refusal(state.result.agent) is None

    def finish(self, trial: str, state: TrialState) -> None:
        self.journal.write(trial, state)
        result = state.result
        with self._lock:
            if trial not in self._running or trial in self.finished:
                return
            self.finished.add(trial)
            self._running_costs.pop(trial, None)
            self._finished_cost += result.cost_usd or 0
            if result.cost_usd is None and result.outcome != "error":
                self.unpriced_agents.add(result.agent)
            if state.stops == "run":
                self.fatal_error = result.reason
                self.halt("a disk is full")
            elif state.stops == "agent":
                self._stop_agent(result, "its usage limit was reached")
            self._count_errors(result)

    def release(self, trial: str) -> None:
        with self._lock:
            self._running.pop(trial, None)

    def _is_at_limit(self, agent: Agent) -> bool:
        groups = [self._agents[name].parallel_group for name in self._running.values()]
        return groups.count(agent.parallel_group) >= (agent.config.max_parallel or math.inf)

    def _count_errors(self, result: Result) -> None:
        errors = self._latest_errors.setdefault(result.agent, [])
        if result.fault == "agent":
            errors.append(str(result.reason))
            if errors[-ERRORS_IN_A_ROW:] == [result.reason] * ERRORS_IN_A_ROW:
                self._stop_agent(result, f"it gave the same error {ERRORS_IN_A_ROW} times in a row")
        elif result.outcome != "error":
            errors.clear()

    def _stop_agent(self, result: Result, refusal: str) -> None:
        self.stopped_agents.setdefault(result.agent, str(result.reason))
        self._agent_refusals.setdefault(result.agent, refusal)

    def _refusal(self, agent: str) -> str | None:
        if self.spent >= self._max_cost:
            return f"the cap of ${self._max_cost:,.2f} was reached"
        if self.journal.error:
            return "results can no longer be stored"
        return self._agent_refusals.get(agent) or self._halt_reason
