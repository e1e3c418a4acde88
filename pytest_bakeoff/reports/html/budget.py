"""Dividing the page's room for artifacts among its trials."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from pytest_bakeoff.formats.trajectory import TRAJECTORY_FILE
from pytest_bakeoff.reports.artifacts import TITLES, artifact_size

# Bytes of artifacts in a whole page, and in one text. Browsers slow down past the first.
PAGE_BYTES, _TEXT_BYTES = 12_000_000, 100_000
_PROMPT = "prompt.md"
# How much more room these get than a log, when not everything fits.
_WEIGHTS = {"failure.txt": 8, "patch.diff": 4, TRAJECTORY_FILE: 4, _PROMPT: 16}


def artifact_limits(folders: Iterable[tuple[str, Path]], total: int = PAGE_BYTES) -> dict[str, int]:
    """Return the bytes that each kind of artifact may have, given each trial's task and folder.

    What short texts do not need goes to the long ones.
    """
    sizes: Counter[tuple[str, int]] = Counter()
    prompts = set()
    for task, folder in folders:
        prompts.add((task, artifact_size(folder / _PROMPT) or 0))
        sizes.update((n, artifact_size(folder / n) or 0) for n in TITLES if n != _PROMPT)
    # The trials of a task mostly have the same prompt, which the page holds once.
    sizes.update((_PROMPT, size) for _, size in prompts)

    def limits(unit: int) -> dict[str, int]:
        return {name: min(unit * _WEIGHTS.get(name, 1), _TEXT_BYTES) for name in TITLES}

    def needed(unit: int) -> int:
        most = limits(unit)
        return sum(count * min(size, most[name]) for (name, size), count in sizes.items())

    return limits(bisect_right(range(_TEXT_BYTES + 1), total, key=needed) - 1)
