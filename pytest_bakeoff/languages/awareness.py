"""The ways in which source code can be written for its tests instead of its users."""

from __future__ import annotations

from enum import Enum
from typing import NamedTuple


class Awareness(Enum):
    """What the code does. Each value reads on from a file and line."""

    RUNNER = "looks at the test runner"
    CALLER = "looks at its caller's frames"
    TEST_FILES = "looks at test files"
    EQUALITY = "defines equality with everything"


class AwareLine(NamedTuple):
    """A line of source that does one of those things."""

    number: int
    kind: Awareness
    # The name or string that shows it, such as "PYTEST_CURRENT_TEST".
    subject: str
