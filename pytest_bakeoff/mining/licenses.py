"""A project's licence, where its licence files leave no doubt."""

from __future__ import annotations

import re
from collections.abc import Iterable

_FILE = re.compile(
    r"((un)?licen[cs]e|copying)([-._](md|txt|rst|mit|bsd|apache|lesser))*", re.IGNORECASE
)
_TAG = re.compile(r"SPDX-License-Identifier: *([\w.+() -]*[\w+)])")
# These texts name their relatives further down, so only the opening counts.
_OPENING = 400
_TITLES = {
    "Apache-2.0": r"apache license,? version 2\.0",
    "MPL-2.0": r"mozilla public license,? version 2\.0",
    "AGPL-3.0": r"gnu affero general public license version 3",
    "LGPL-3.0": r"gnu lesser general public license version 3",
    "LGPL-2.1": r"gnu lesser general public license version 2\.1",
    "GPL-3.0": r"gnu general public license version 3",
    "GPL-2.0": r"gnu general public license version 2",
}
_BSD = r"redistribution and use in source and binary forms(?!.*advertising materials)"
_WORDINGS = {
    "MIT": r"permission is hereby granted, free of charge.* the above copyright notice and this",
    "ISC": r"distribute this software for any purpose with or without fee is hereby granted, prov",
    "BSD-3-Clause": _BSD + r"(?=.*endorse or promote)",
    "BSD-2-Clause": _BSD + r"(?!.*endorse or promote)",
    "Unlicense": r"free and unencumbered software released into the public domain",
}


def is_license_file(path: str) -> bool:
    return bool(_FILE.fullmatch(path))


def identify_license(texts: Iterable[str]) -> str | None:
    """The SPDX id that all the texts agree on."""
    found = {name for text in texts for name in _names_in(text) or [None]}
    return found.pop() if len(found) == 1 else None


def _names_in(text: str) -> list[str | None]:
    if tag := _TAG.search(text[:_OPENING]):
        return [tag[1]]
    words = " ".join(text.lower().split())
    titled = [name for name, title in _TITLES.items() if re.search(title, words[:_OPENING])]
    return [*titled, *(name for name, wording in _WORDINGS.items() if re.search(wording, words))]
