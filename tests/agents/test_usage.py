import json

import pytest

from pytest_bakeoff.agents.base import Usage
from pytest_bakeoff.agents.usage import priced, read_usage
from pytest_bakeoff.formats.agents import Prices, UsagePaths


@pytest.mark.parametrize(
    ("output", "path", "expected"),
    [
        ('{"u": {"in": 5}}', "u.in", 5),
        ('noise {"broken\nlog: {"u": {"in": 5}} more {\n{"other": 1}', "u.in", 5),
        ('starting\n{\n  "u": {\n    "in": "5"\n  }\n}\nbye', "u.in", 5),
        (json.dumps({"text": "x" * 100_000, "in": 5}), "in", 5),
        ('{"in": 2}\n{"in": 5}', "in", 5),
        ('{"in": 2}\n{"in": 5}', "*.in", 7),
        ('{"models": {"a.1": {"in": 2}, "b": {"in": 3}}}', "models.*.in", 5),
        ('[{"in": 2}, {"in": 5}]', "-1.in", 5),
        ('{"in": 0}', "in", 0),
        ('{"in": true} {"in": -1} {"in": NaN} {"in": 1e999} {"in": null}', "in", None),
        ('{"a":' * 100_000, "a", None),
        ("no JSON", "in", None),
    ],
    ids=range(12),
)
def test_usage_is_found_by_dot_path_amid_other_output(output, path, expected):
    assert read_usage(output, "", UsagePaths(input_tokens=path)).input_tokens == expected


def test_each_kind_of_token_is_priced_once_at_its_own_rate():
    usage = Usage(input_tokens=2_000_000, output_tokens=0, cache_read_tokens=7_000_000)
    result = priced(usage, Prices(input=0.003, output=0.015, cache_read=0.0003), cut_short=False)
    assert (result.cost_usd, result.cost_basis) == (pytest.approx(8.1), "estimate")


def test_unknown_is_not_zero_and_a_reported_cost_goes_first():
    prices = Prices(input=1, output=1)
    assert priced(Usage(), prices, cut_short=False).cost_usd is None
    free = Usage(input_tokens=5, output_tokens=5, cost_usd=0, cost_basis="reported")
    assert priced(free, prices, cut_short=False) == free
