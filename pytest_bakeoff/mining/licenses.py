"""Identifies a project's licence from its licence files."""

from __future__ import annotations

import re
from collections.abc import Iterable

_FILE_NAME = re.compile(
    r"((un)?licen[cs]e|copying)([-._](md|txt|rst|mit|bsd|apache|lesser))*", re.IGNORECASE
)
_SPDX_TAG = re.compile(r"SPDX-License-Identifier: *([\w.+() -]*[\w+)])")
# These texts name related licences further down, so only their start is searched.
_HEAD_LENGTH = 400
_TITLE_PATTERNS = {
    "Apache-2.0": r"apache license,? version 2\.0",
    "MPL-2.0": r"mozilla public license,? version 2\.0",
    "AGPL-3.0": r"gnu affero general public license version 3",
    "LGPL-3.0": r"gnu lesser general public license version 3",
    "LGPL-2.1": r"gnu lesser general public license version 2\.1",
    "GPL-3.0": r"gnu general public license version 3",
    "GPL-2.0": r"gnu general public license version 2",
}
_BSD = r"redistribution and use in source and binary forms(?!.*advertising materials)"
_BODY_PATTERNS = {
    "MIT": r"permission is hereby granted, free of charge.* the above copyright notice and this",
    "ISC": r"distribute this software for any purpose with or without fee is hereby granted, prov",
    "BSD-3-Clause": _BSD + r"(?=.*endorse or promote)",
    "BSD-2-Clause": _BSD + r"(?!.*endorse or promote)",
    "Unlicense": r"free and unencumbered software released into the public domain",
}


def is_license_file(path: str) -> bool:
    """Return whether the path is a licence file at the top of the project."""
    return bool(_FILE_NAME.fullmatch(path))


def identify_license(texts: Iterable[str]) -> str | None:
    """Return the SPDX id that all the texts agree on, or None."""
    found = {name for text in texts for name in _license_ids_in(text) or [None]}
    return found.pop() if len(found) == 1 else None


def _license_ids_in(text: str) -> list[str | None]:
    if tag := _SPDX_TAG.search(text[:_HEAD_LENGTH]):
        return [tag[1]]
    words = " ".join(text.lower().split())
    titled = [
        name for name, title in _TITLE_PATTERNS.items() if re.search(title, words[:_HEAD_LENGTH])
    ]
    return [
        *titled,
        *(name for name, wording in _BODY_PATTERNS.items() if re.search(wording, words)),
    ]
