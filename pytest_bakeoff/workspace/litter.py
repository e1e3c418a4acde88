"""Chooses the files to leave out of a patch that is over its limit."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Mapping
from pathlib import PurePosixPath

from pytest_bakeoff.errors import PatchError


def choose_litter(
    sizes: Mapping[str, float],
    max_mb: float,
    *,
    optional: Collection[str],
    tracked: Collection[str],
    read_edited_code: Callable[[], str],
) -> set[str]:
    """Return the ``optional`` paths without which the rest fit. Raise PatchError if none do.

    A file that is over the limit by itself goes first. The others go in groups of one folder and
    suffix, the largest first, and those that the edited code mentions go last.
    """
    limit, total = max_mb * 2**20, sum(sizes.values())
    if total <= limit:
        return set()
    if sum(size for path, size in sizes.items() if path not in optional) > limit:
        raise PatchError(f"its patch is over the limit of {max_mb:g} MB")
    litter = {path for path, size in sizes.items() if size > limit}
    total -= sum(sizes[path] for path in litter)
    words = set(re.findall(r"[\w-]+", read_edited_code()))
    old_folders = {folder for path in tracked for folder in PurePosixPath(path).parents}
    groups: dict[tuple[bool, PurePosixPath, str], list[str]] = {}
    for path in sorted(sizes.keys() & set(optional) - litter):
        file = PurePosixPath(path)
        # A new folder is one group with all its subfolders, as a build's output is.
        folder = next((up for up in reversed(file.parents) if up not in old_folders), file.parent)
        groups.setdefault((file.stem in words, folder, file.suffix), []).append(path)
    weights = {key: sum(sizes[path] for path in paths) for key, paths in groups.items()}
    for key in sorted(groups, key=lambda key: (key[0], -weights[key])):
        if total > limit:
            litter.update(groups[key])
            total -= weights[key]
    return litter
