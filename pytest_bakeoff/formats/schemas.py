"""JSON Schemas, generated from the types. ``make schemas`` writes them to docs/schemas/."""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any

import msgspec

from pytest_bakeoff.formats.agents import AgentConfig
from pytest_bakeoff.formats.records import UNKNOWN_KEY
from pytest_bakeoff.formats.results import Result
from pytest_bakeoff.formats.settings import Settings
from pytest_bakeoff.formats.tasks import Task

_FORMAT = {"const": 1}


def schemas() -> dict[str, dict[str, Any]]:
    """Return each schema by the name of its file."""
    return {
        "tasks.schema.json": _document("A line of tasks.jsonl", Task),
        "results.schema.json": _document("A line of results.jsonl", Result),
        "agents.schema.json": _list_or_wrapper(_document("agents.json", AgentConfig), "agents"),
        "settings.schema.json": _document("bakeoff.toml, or [tool.bakeoff]", Settings),
    }


def _document(title: str, kind: type[msgspec.Struct]) -> dict[str, Any]:
    schema = msgspec.json.schema(kind)
    for definition in schema["$defs"].values():
        definition["properties"].pop(UNKNOWN_KEY, None)
    if kind is not Settings:
        schema["$defs"][kind.__name__]["properties"]["format"] = _FORMAT
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": title, **schema}


def _list_or_wrapper(schema: dict[str, Any], key: str) -> dict[str, Any]:
    """Extend a schema to a file that holds either a list or ``{key: list}``."""
    entries = {"type": "array", "items": {"$ref": schema.pop("$ref")}, "minItems": 1}
    wrapper = {
        "type": "object",
        "properties": {"$schema": {"type": "string"}, "format": _FORMAT, key: entries},
        "required": [key],
        "additionalProperties": False,
    }
    return {**schema, "anyOf": [entries, wrapper]}


if __name__ == "__main__":
    for name, content in schemas().items():
        Path(sys.argv[1], name).write_text(json.dumps(content, indent=2) + "\n")
