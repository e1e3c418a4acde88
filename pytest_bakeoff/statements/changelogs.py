"""Finds and compares changelog entries."""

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
# A change that adds more is writing the notes of a whole release.
_MAX_ENTRIES = 8


class ChangelogEntry(NamedTuple):
    """One entry of a changelog, or one news fragment."""

    text: str
    # Its heading, a fragment's file name, or a changeset's bump.
    category: str


def is_changelog(path: str) -> bool:
    """Return whether the path is named like a changelog."""
    return bool(_CHANGELOG.fullmatch(path))


def added_entries(
    sections: Mapping[str, str], read_blob: Callable[[str], bytes]
) -> list[ChangelogEntry]:
    """Return the entries that a patch adds, except those it only moves, copies or rewords."""
    entries: list[ChangelogEntry] = []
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
                entries.append(_fragment_entry(path, "".join(f"{line[1:]}\n" for line in hunk)))
    old = word_pairs("\n".join(removed))
    new = [entry for entry in entries if not is_mostly_in(word_pairs(entry.text), old)]
    return new if len(new) <= _MAX_ENTRIES else []


def list_items(lines: Sequence[str]) -> Iterator[range]:
    """Yield the line range of each list item, with its nested items and further paragraphs."""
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


def word_pairs(text: str) -> set[tuple[str, ...]]:
    """Return the text's pairs of adjacent words, which survive wrapping and changes of markup."""
    words = re.findall(r"\w+", _MARKUP.sub("", text).lower())
    return {tuple(words[at : at + 2]) for at in range(max(len(words) - 1, 1))}


def is_mostly_in(some: set[tuple[str, ...]], others: set[tuple[str, ...]]) -> bool:
    """Return whether most of the word pairs in ``some`` are also in ``others``."""
    return len(some & others) >= 0.7 * len(some)


def _added_items(marked: list[str]) -> Iterator[ChangelogEntry]:
    """Yield the list items that a hunk adds. ``marked`` is its context and added lines."""
    lines = [line[1:] for line in marked]
    next_free_line = 0
    for item in list_items(lines):
        unchanged = " ".join(lines[at] for at in item if marked[at][0] == " ")
        # A few unchanged words can be references shared with a neighbour. More mean an old entry.
        if (
            item.start >= next_free_line
            and marked[item.start][0] == "+"
            and len(unchanged.split()) < 4
        ):
            next_free_line = item.stop
            first = _BULLET.sub("", lines[item.start], count=1)
            rest = textwrap.dedent("\n".join(lines[item.start + 1 : item.stop]))
            headings = [line for line in lines[: item.start] if re.match(r"#|\w+:?$", line)]
            yield ChangelogEntry(f"{first}\n{rest}".strip(), headings[-1] if headings else "")


def _is_copy(entry: ChangelogEntry, before: bytes) -> bool:
    """Return whether the changelog already had the entry. One-line entries may repeat."""
    lines = entry.text.encode().splitlines()
    return len(lines) > 1 and all(line.strip() in before for line in lines)


def _fragment_entry(path: str, text: str) -> ChangelogEntry:
    if front := _FRONT_MATTER.match(text):
        return ChangelogEntry(
            text[front.end() :].strip(), " ".join(re.findall(r": *(\w+)", front[1]))
        )
    return ChangelogEntry(text.strip().removeprefix("- "), basename(path))
