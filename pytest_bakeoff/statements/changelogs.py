"""Changelog entries: those that a change adds, and where they are later on."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from posixpath import basename
from typing import NamedTuple

from pytest_bakeoff.languages.diff import hunks

_NAMES = (
    r"(?:change[-_]?log|changes|history|news|release[-_]?notes|releases|whats[-_]?new|versions)"
)
_CHANGELOG = re.compile(
    rf"(?:.*/)?{_NAMES}(?:(?:/v?\d[\d.x]*)?\.(?:md|rst|txt|markdown|adoc))?", re.IGNORECASE
)
_FRAGMENT = re.compile(
    rf"""(?:.*/)?(?:{_NAMES}(?:\.d)?|news[-_]?fragments|upcoming[-_]changes|\.changeset)/(?:.*/)?
    (?!readme|index\.|template|[._])
    [^/]+\.(?:md|rst|txt|feature|bugfix|bug|fix|doc|removal|misc|change)""",
    re.IGNORECASE | re.VERBOSE,
)
_FRONT_MATTER = re.compile(r"\A---\n(.*?)^---\n", re.DOTALL | re.MULTILINE)
_BULLET = re.compile(r"( *)[-*+] +(?=\S)")
_OLD_BLOB = re.compile(r"^index (?!0+\.)(\w+)\.\.", re.MULTILINE)
_MARKUP = re.compile(r"[:{][\w:]+[:}](?=`)|\]\([^()\s]*\)")
# More at once are the notes of a whole release.
_MOST_ENTRIES = 8


class Entry(NamedTuple):
    text: str
    # What it is filed under: a heading, a fragment's file name, or a changeset's bump.
    filed_under: str


def is_changelog(path: str) -> bool:
    return bool(_CHANGELOG.fullmatch(path))


def added_entries(sections: Mapping[str, str], read_blob: Callable[[str], bytes]) -> list[Entry]:
    """The entries that a patch adds, without those that it only moves, copies or rewords."""
    entries: list[Entry] = []
    removed: list[str] = []
    for path, section in sections.items():
        if not (is_changelog(path) or _FRAGMENT.fullmatch(path)):
            continue
        old_blob = _OLD_BLOB.search(section)
        before = read_blob(old_blob[1]) if old_blob else b""
        for hunk in hunks(section):
            hunk = [line.rstrip("\r") for line in hunk]
            removed += [line[1:] for line in hunk if line[0] == "-"]
            if is_changelog(path):
                added = _added_items([line for line in hunk if line[0] != "-"])
                entries += [entry for entry in added if not _is_copy(entry, before)]
            elif "\nnew file mode " in section:
                entries.append(_fragment(path, "".join(f"{line[1:]}\n" for line in hunk)))
    old = phrases("\n".join(removed))
    new = [entry for entry in entries if not is_among(phrases(entry.text), old)]
    return new if len(new) <= _MOST_ENTRIES else []


def items(lines: Sequence[str]) -> Iterator[range]:
    """The lines of each item of a list, nested items and further paragraphs included."""
    for start, line in enumerate(lines):
        if bullet := _BULLET.match(line):
            end = start + 1
            for at in range(start + 1, len(lines)):
                text = lines[at]
                if text.strip():
                    indented = len(text) - len(text.lstrip()) > len(bullet[1])
                    if not (indented or (at == end and text[0].islower())):
                        break
                    end = at + 1
            yield range(start, end)


def phrases(text: str) -> set[tuple[str, ...]]:
    """Its pairs of words, which survive wrapping and a change of markup."""
    words = re.findall(r"\w+", _MARKUP.sub("", text).lower())
    return {tuple(words[at : at + 2]) for at in range(max(len(words) - 1, 1))}


def is_among(some: set[tuple[str, ...]], others: set[tuple[str, ...]]) -> bool:
    return len(some & others) >= 0.7 * len(some)


def _added_items(marked: list[str]) -> Iterator[Entry]:
    lines = [line[1:] for line in marked]
    taken = 0
    for item in items(lines):
        kept = " ".join(lines[at] for at in item if marked[at][0] == " ")
        # A line of references can match that of a neighbour, but a line of prose is an old entry's.
        if item.start >= taken and marked[item.start][0] == "+" and len(kept.split()) < 4:
            taken = item.stop
            first = _BULLET.sub("", lines[item.start], count=1)
            rest = textwrap.dedent("\n".join(lines[item.start + 1 : item.stop]))
            headings = [line for line in lines[: item.start] if re.match(r"#|\w+:?$", line)]
            yield Entry(f"{first}\n{rest}".strip(), headings[-1] if headings else "")


def _is_copy(entry: Entry, before: bytes) -> bool:
    """A short entry may well be true twice."""
    lines = entry.text.encode().splitlines()
    return len(lines) > 1 and all(line.strip() in before for line in lines)


def _fragment(path: str, text: str) -> Entry:
    if front := _FRONT_MATTER.match(text):
        return Entry(text[front.end() :].strip(), " ".join(re.findall(r": *(\w+)", front[1])))
    return Entry(text.strip().removeprefix("- "), basename(path))
