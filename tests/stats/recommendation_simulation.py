"""Seeded runs of agents whose true pass rates are known, to check the recommendation."""

from collections import Counter
from random import Random
from typing import NamedTuple

from pytest_bakeoff.reports.recommendation import MARGIN, recommend
from pytest_bakeoff.reports.runs import group_results
from tests.stats.simulation import draw_tasks
from tests.store.rows import row

# Beta distributions of the best agent's chance on a task. The mean of each is 0.6.
POLARISED, EVEN = (0.36, 0.24), (2.4, 1.6)
BEST_RATE = 0.6
AT_MARGIN = MARGIN + 0.01

# The chance of an error, from the task's ease and whether the trial would have passed.
ERRORS = {
    None: lambda ease, passed: 0,
    "random": lambda ease, passed: 0.1,
    "hard tasks": lambda ease, passed: 0.35 * (1 - ease),
    "failures": lambda ease, passed: 0 if passed else 0.35,
}
# Whether a task is run, from its ease and a random number.
TASKS = {
    "all": lambda ease, luck: True,
    "easy": lambda ease, luck: luck < 0.2 + 0.8 * ease,
    "hard": lambda ease, luck: luck < 1 - 0.6 * ease,
}


class Agent(NamedTuple):
    """``behind`` is in points. A ``steady`` agent fails tasks outright, and otherwise does just
    what the best does, which leaves the least variance to see."""

    behind: float = 0
    cost: float = 1
    errors: str | None = None
    tasks: str = "all"
    steady: bool = False


# In each, every agent but the first is a wrong answer.
TRAPS = {
    "0.1 points worse": [Agent(), Agent(0.1)],
    "five that are 0.1 points worse": [Agent(), *[Agent(0.1)] * 5],
    "worse, on easier tasks": [Agent(tasks="hard"), Agent(0.1, tasks="easy")],
    "worse, random errors in the best": [Agent(errors="random"), Agent(0.1)],
    "worse, errors on hard tasks": [Agent(), Agent(0.1, errors="hard tasks")],
    "worse, errors in place of failures": [Agent(), Agent(0.1, errors="failures")],
    "cheap, at the margin": [Agent(), Agent(AT_MARGIN, 0.2)],
    "cheap, at the margin, steady": [Agent(), Agent(AT_MARGIN, 0.2, steady=True)],
    "four cheap, at the margin": [Agent(), *(Agent(AT_MARGIN, 0.1 * 1.5**n) for n in range(4))],
    "cheap, at the margin, easier tasks, errors in place of failures": [
        Agent(),
        Agent(AT_MARGIN, 0.2, "failures", "easy"),
    ],
}
# In each, the first agent is the right answer.
CHANCES = {
    "10 points better": [Agent(), Agent(10)],
    "20 points better": [Agent(), Agent(20)],
    "20 points better than three": [Agent(), *[Agent(20)] * 3],
    "20 points better, 10% errors in both": [Agent(errors="random"), Agent(20, errors="random")],
    "as good, at a fifth of the cost": [Agent(cost=0.2), Agent()],
}


def draw_results(random, agents, tasks, trials, shape):
    for task, ease in enumerate(draw_tasks(random, tasks, shape)):
        common_luck = [random.random() for _ in range(trials)]
        size = random.lognormvariate(0, 0.8)
        for number, agent in enumerate(agents):
            if not TASKS[agent.tasks](ease, random.random()):
                continue
            kept = 1 - agent.behind / 100 / BEST_RATE
            chance = ease * (random.random() < kept if agent.steady else kept)
            for trial, luck in enumerate(common_luck, start=1):
                passed = (luck if agent.steady or not number else random.random()) < chance
                is_error = random.random() < ERRORS[agent.errors](ease, passed)
                yield row(
                    "error" if is_error else "resolved" if passed else "unresolved",
                    task=str(task),
                    agent=str(number),
                    trial=trial,
                    cost_usd=agent.cost * size * (0.5 + random.random()),
                )


def answers(runs, agents, tasks, trials, shape):
    """The share of runs by strength and by whether the first agent is the one named."""
    random, counts = Random(f"{agents} {tasks} {trials} {shape}"), Counter()
    for _ in range(runs):
        answer = recommend(group_results(draw_results(random, agents, tasks, trials, shape)))
        counts[answer.strength, answer.agent == "0"] += 1
    return Counter({key: count / runs for key, count in counts.items()})
