"""Reading the logs that a CLI keeps in the agent's home."""

from __future__ import annotations

from itertools import islice
from pathlib import Path
from typing import Any

from pytest_bakeoff.agents.cli_preset import read_file
from pytest_bakeoff.agents.usage import json_documents

MOST_LOGS = 50


def read_logs(home: Path, pattern: str) -> list[list[Any]]:
    """Return the records of each JSON Lines file that matches, in the order of their paths."""
    paths = sorted(islice(home.glob(pattern), MOST_LOGS))
    return [list(json_documents(read_file(home, path.relative_to(home)))) for path in paths]
