"""How clean an agent's resolved patches are: their size, stray files and checks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from statistics import median

from pytest_bakeoff.formats.results import Result
from pytest_bakeoff.reports.formatting import join_with_and

# Both must be passed, so that five lines for a fix of one are not oversized.
_OVERSIZED_FACTOR = 3
_OVERSIZED_LINES = 20
# With a fault in more than this share of its patches, a recommendation mentions it.
_NOTABLE_SHARE = 0.2
PATCHES_NOTE = (
    "Size is a resolved patch's median multiple of the historical fix. An oversized one has over "
    f"{_OVERSIZED_FACTOR} times its lines, and over {_OVERSIZED_LINES} more. Stray counts patches "
    "with stray files. A check is one of the project's own, and counts only where that fix "
    "passes it."
)


@dataclass(frozen=True)
class PatchQuality:
    """Counts of resolved patches. ``checked`` are those for which at least one check counts."""

    measured: int
    size_ratio: float | None
    oversized: int
    with_stray_files: int
    checked: int
    failing_checks: int
    # Every check, with None for one that counted for no patch.
    failures_by_check: dict[str, int | None]


def patch_quality(scored: Sequence[Result]) -> PatchQuality | None:
    """Return the quality of the resolved trials' patches, or None if none was measured."""
    if not (patches := _measured(scored)):
        return None
    sizes = [
        (each.patch_lines or 0, each.solution_lines) for each in patches if each.solution_lines
    ]
    checked = [each.checks for each in patches if each.checks and {*each.checks.values()} != {None}]
    seen = Counter(chain.from_iterable(each.checks.items() for each in patches if each.checks))
    return PatchQuality(
        measured=len(patches),
        size_ratio=median(lines / fix for lines, fix in sizes) if sizes else None,
        oversized=sum(map(_is_oversized, patches)),
        with_stray_files=sum(bool(each.stray_files) for each in patches),
        checked=len(checked),
        failing_checks=sum(False in each.values() for each in checked),
        failures_by_check={
            name: seen[name, False] if seen[name, False] or seen[name, True] else None
            for name, _ in seen
        },
    )


def faulty_shares(scored: Mapping[str, Sequence[Result]]) -> dict[str, float]:
    """Return, by task, the share of resolved patches that have any of the three faults."""
    return {
        task: sum(map(_is_faulty, patches)) / len(patches)
        for task, trials in scored.items()
        if (patches := _measured(trials))
    }


def _measured(scored: Sequence[Result]) -> list[Result]:
    return [each for each in scored if each.outcome == "resolved" and each.patch_lines is not None]


def _is_oversized(result: Result) -> bool:
    lines, fix = result.patch_lines or 0, result.solution_lines or 0
    return fix > 0 and lines > _OVERSIZED_FACTOR * fix and lines > fix + _OVERSIZED_LINES


def _is_faulty(result: Result) -> bool:
    fails_check = False in (result.checks or {}).values()
    return fails_check or bool(result.stray_files) or _is_oversized(result)


def quality_warning(agent: str, quality: PatchQuality | None) -> str:
    """Return a sentence on the faults that many of an agent's patches have, if any."""
    if quality is None:
        return ""
    faults = [
        f"{count:,} of {among:,} {singular if count == 1 else plural}"
        for count, among, singular, plural in (
            (quality.oversized, quality.measured, "is oversized", "are oversized"),
            (quality.with_stray_files, quality.measured, "has stray files", "have stray files"),
            (quality.failing_checks, quality.checked, "fails a check", "fail a check"),
        )
        if count > _NOTABLE_SHARE * among
    ]
    return f"Review the resolved patches of {agent}: {join_with_and(faults)}." if faults else ""
