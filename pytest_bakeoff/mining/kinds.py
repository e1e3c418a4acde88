"""Classifies a change as a fix or a feature."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from pytest_bakeoff.formats.tasks import TaskKind

_LABEL_PATTERNS: dict[TaskKind, str] = {
    "fix": r"\b(?:bugs?|bug-?fix(?:es)?|fix(?:e[sd])?|regression|security|patch)\b",
    "feature": r"\b(?:feat|features?|enhancements?|added|new|minor)\b",
}
_CONVENTIONAL_PREFIX = re.compile(r"(\w+)!?(?:\([^()]*\))?!?:")
_TITLE_PATTERNS: dict[TaskKind, str] = {
    "fix": r"""\b(?:fix\w*|bug|regression|crash\w*|broken|incorrect\w*|wrong\w*|correctly|missing
        |no[ ]longer|prevents?|avoid|don't|do[ ]not|does[ ]not|restore)\b""",
    "feature": r"""^(?:\S+:[ ])?(?:add|implement|introduce|allow|expose|deprecate|new)(?:s|e?d)?\b
        (?![ ](?:\w+[ ])?(?:test|check|guard)s?\b)
        |\b(?:support(?:s|ed)?|accepts|deprecated)\b""",
}


def kind_of(labels: Iterable[str], titles: Sequence[str], defines_names: bool) -> TaskKind:
    """Return the kind of a change, judged by its labels, then its titles, then its code."""
    prefixes = [found[1] for title in titles if (found := _CONVENTIONAL_PREFIX.match(title))]
    evidence = [(label, _LABEL_PATTERNS) for label in (*prefixes, *labels)]
    for text, patterns in evidence + [(title, _TITLE_PATTERNS) for title in titles]:
        found_at = {
            kind: match.start()
            for kind, pattern in patterns.items()
            if (match := re.search(pattern, text, re.IGNORECASE | re.VERBOSE))
        }
        if found_at:
            return min(found_at, key=found_at.__getitem__)
    return "feature" if defines_names else "fix"
