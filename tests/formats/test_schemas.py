import json
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from pytest_bakeoff.formats.records import to_dict
from pytest_bakeoff.formats.results import Result
from pytest_bakeoff.formats.schemas import schemas

ROOT = Path(__file__).parents[2]
TASKS = list(map(json.loads, (ROOT / "example_suite/tasks.jsonl").read_text().splitlines()))
AGENTS = json.loads((ROOT / "example_suite/agents.json").read_text())
RESULT = to_dict(Result(task="a", agent="b", trial=1, outcome="resolved"))


def validator(kind):
    schema = schemas()[f"{kind}.schema.json"]
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema)


def test_the_published_schemas_are_current():
    published = {path.name: json.loads(path.read_text()) for path in ROOT.glob("docs/schemas/*")}
    assert published == schemas(), "Run `make schemas`."


@pytest.mark.parametrize(
    ("kind", "document"),
    [
        *(("tasks", task) for task in TASKS),
        ("tasks", TASKS[0] | {"team": "payments"}),
        ("agents", AGENTS),
        ("agents", {"$schema": "agents.schema.json", "agents": AGENTS}),
        ("agents", [{"name": "a", "matrix": {"model": ["x"], "b": {"c": {"files": {"d": None}}}}}]),
        ("results", RESULT),
        ("settings", {"interpreter": "3.10", "test_limits": {"memory_mb": 512}}),
    ],
)
def test_good_files_validate(kind, document):
    assert list(validator(kind).iter_errors(document)) == []


@pytest.mark.parametrize(
    ("kind", "document"),
    [
        ("tasks", {"id": "a"}),
        ("tasks", TASKS[0] | {"format": 2}),
        ("agents", []),
        ("agents", [{"name": "a", "matrix": {"model": []}}]),
        ("agents", [{"name": "a", "comand": "true"}]),
        ("results", RESULT | {"outcome": "passed"}),
        ("settings", {"test_timeout": 0}),
    ],
)
def test_bad_files_do_not(kind, document):
    assert not validator(kind).is_valid(document)
