import json

import pytest

from pytest_bakeoff.formats.records import to_json
from pytest_bakeoff.formats.results import read_results
from pytest_bakeoff.formats.writing import append_line

ROW = {"task": "caf\u00e9", "agent": "a", "trial": 1, "outcome": "resolved", "ticket": 7}
LINE = json.dumps(ROW, ensure_ascii=False) + "\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_a_row_added_after_a_torn_line_is_read_back_whole(saved, encoding):
    path = saved("results.jsonl", (LINE + LINE[:20]).encode(encoding))
    torn = []
    (first,) = read_results(path, torn.append)
    append_line(path, to_json(first) + "\n")

    assert list(read_results(path, torn.append)) == [first, first]
    assert (first.task, first.cost_usd, first.unknown) == (ROW["task"], None, {"ticket": 7})
    assert set(map(str, torn)) == {"results.jsonl:2"}


@pytest.mark.parametrize(
    "change",
    [
        {"trial": 0},
        {"outcome": "passed"},
        {"cost_usd": -1},
        {"cost_usd": float("nan")},
        {"steps": 10**400},
    ],
)
def test_an_impossible_value_is_refused(saved, refusal, change):
    path = saved("results.jsonl", LINE + json.dumps(ROW | change))
    error = refusal(lambda: list(read_results(path, pytest.fail)))
    assert error.startswith(f"results.jsonl:2: {next(iter(change))!r}")
