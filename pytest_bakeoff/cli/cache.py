"""Show the cache of environments and checkout templates, or clear it.

Whatever is removed is built again when it is next needed.

example:
  bakeoff cache --clear
"""

from __future__ import annotations

import argparse
from collections import Counter

from pytest_bakeoff.errors import InputError
from pytest_bakeoff.formats.text import printable
from pytest_bakeoff.workspace.cache import cache_root
from pytest_bakeoff.workspace.eviction import cache_entries, shrink_cache, size_limit
from pytest_bakeoff.workspace.scratch import sweep_abandoned


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--clear", action="store_true", help="remove every entry")


def run(arguments: argparse.Namespace) -> int:
    if arguments.clear:
        sweep_abandoned()
        if not shrink_cache(0):
            raise InputError("another bakeoff process is using the cache. Wait for it to end.")
    sizes: Counter[str] = Counter()
    for entry in cache_entries():
        sizes[entry.marker.parent.name] += entry.size
    print(printable(str(cache_root())))
    for section, size in sizes.most_common():
        print(f"{size / 1e6:10,.1f} MB  {printable(section)}")
    print(f"{sizes.total() / 1e6:10,.1f} MB  in all, of at most {size_limit() / 1e9:g} GB")
    return 0
