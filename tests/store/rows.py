"""Results for tests to store and report."""

from pytest_bakeoff.formats.records import to_json
from pytest_bakeoff.formats.results import Result

OUTCOMES = {"P": "resolved", "F": "unresolved", "D": "disqualified", "E": "error"}


def row(outcome="resolved", **fields):
    defaults = {"label": "v1", "task": "t0", "agent": "a", "trial": 1}
    return Result(outcome=outcome, **defaults | fields)


def rows(grid, **fields):
    """A word for each task and a letter for each trial, as in "PPF FEP"."""
    return [
        row(OUTCOMES[letter], task=f"t{task}", trial=trial, **fields)
        for task, word in enumerate(grid.split())
        for trial, letter in enumerate(word, start=1)
    ]


def write_rows(path, results):
    path.write_text("".join(to_json(result) + "\n" for result in results))
    return path
