"""What the agent is told: an account of the problem, without the remedy."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pytest_bakeoff.formats.tasks import StatementAge, TaskKind
from pytest_bakeoff.formats.text import printable, without_credentials
from pytest_bakeoff.statements.references import (
    without_markup,
    without_references,
    without_trailers,
)
from pytest_bakeoff.statements.remedies import (
    FixCode,
    is_remedy,
    opens_remedy,
    proposes_remedy,
    without_means,
)

_MERGE_SUBJECT = re.compile(
    r"""merged?[ ](?:pull[ ]request|(?:remote[- ](?:tracking[ ])?)?branch|tag[ ]|commit[ ]
        |in[ ]\S+[ ]\(|\S+[ ](?:branch[ ])?(?:in)?to[ ]\S+|\#\d+|\S+$).*\n?
    | merged?[ ]pr[ ]\#?\d+:? | (?:auto|rollup)[ ]merge[ ]of.*\n?""",
    re.IGNORECASE | re.VERBOSE | re.MULTILINE,
)
_LABEL = re.compile(
    r"^(?:(?:wip|fix|bug|bugfix|feat|perf|refactor|chore)!?(?:\((?P<scope>[^()]*)\))?!?: *"
    r"|\[wip\] *)| *\[(?:skip ci|ci skip|claude|codex|copilot|cursor|gemini)\]",
    re.IGNORECASE,
)
_HOUSEKEEPING = re.compile(
    r"""\b(?:typos?|lint\w*|ruff|flake8|black|mypy|pre-commit|change[ ]?log|changes|readme|stubs?
    |docs?|doc-?strings?|documentation|comments?|tests?|coverage|review|feedback|nit|release
    |bump|fixup|(?<=fix[ ])formatting|reformat\w*|whitespace|conflicts?|notes
    |merge|merging|start[ ]version)\b""",
    re.IGNORECASE | re.VERBOSE,
)
_CHORE = re.compile(r"(?:tests?|docs?|style|ci|build)(?:\([^()]*\))?:", re.IGNORECASE)
_SQUASHED_MERGE = re.compile(r"merge (?:from )?(?:develop|main|master|stable)(?: into \S+)?", re.I)
_BULLET = re.compile(r" {0,3}(?:[-*+] +|\d+[.)] +|-(?=[a-z]{3,} ))")
_CODE = re.compile(r"\t| {4}| *(?:```|>>> |\$ |Traceback |diff --git |@@ )")
_DIFF = re.compile(r"^ *(?:```diff|diff --git |@@ .* @@)", re.MULTILINE)
_HEADING = re.compile(r"#+ .*|\*\*[^*]+\*\*:?|\w+(?: \w+)?:")
_SENTENCE_END = re.compile(r"(?<!e\.g\.)(?<!i\.e\.)(?<! vs\.)(?<!\.\.\.)(?<=[.!?]) +")
_WORD = re.compile(r"[^\W\d_]{2,}")
# A longer branch is mostly steps towards the change that its title names.
_SHORT_BRANCH = 3
_LONGEST_MESSAGE = 10_000


class Statement(NamedTuple):
    text: str
    source: str
    age: StatementAge | None = None


class _Account(NamedTuple):
    subject: str
    paragraphs: list[str]


def title_of(message: str) -> str:
    """The subject, or for a merge the title of its pull request."""
    boilerplate = _MERGE_SUBJECT.match(message)
    return message[boilerplate.end() if boilerplate else 0 :].strip().partition("\n")[0].strip()


def from_issue(title: str, body: str, code: FixCode) -> str:
    """The report as it was written, but for references and for what it proposes as the fix."""
    parts = [code.masked(without_references(_plain(title)))]
    in_remedy = introduced_by_remedy = False
    for block in _blocks(_plain(body)):
        if _HEADING.fullmatch(block):
            in_remedy, introduced_by_remedy = proposes_remedy(block), False
            block = without_references(block)
        elif _CODE.match(block):
            is_fix = introduced_by_remedy or _DIFF.search(block)
            block = "" if is_fix else code.masked(block)
        else:
            lines = [_symptoms(item.strip(), code, keep_orders=True) for item in _items(block)]
            introduced_by_remedy = block.endswith(":") and not lines[-1].endswith(":")
            block = "\n".join(filter(None, lines))
        if not in_remedy or code.is_asked_for_in(block):
            parts.append(block)
    text = "\n\n".join(filter(None, parts))
    return text if _WORD.search(text) else ""


def from_entry(entry: str, code: FixCode, kind: TaskKind) -> str:
    """A changelog speaks to users, so its first sentence, and a feature's orders, are behaviour."""
    parts: list[str] = []
    for block in _blocks(_plain(entry)):
        if _CODE.match(block):
            parts += [] if code.is_in(block) or _DIFF.search(block) else [block]
            continue
        lines: list[str] = []
        for item in _items(block, wrapped=True):
            first, *others = _SENTENCE_END.split(item.strip())
            opening = code.masked(without_means(without_references(first)))
            rest = _symptoms(" ".join(others), code, keep_orders=kind == "feature")
            lines.append(f"{opening} {rest}".strip())
        parts.append("\n".join(filter(_WORD.search, lines)))
    return "\n\n".join(filter(None, parts))


def from_messages(message: str, branch: Sequence[str] | None, code: FixCode) -> Statement | None:
    """``branch`` has the messages of the commits that a merge brought in, oldest first.

    None if no words are left.
    """
    if branch is None:
        return _compose([_read(message, code)], "commit-message")
    if boilerplate := _MERGE_SUBJECT.match(message):
        message = message[boilerplate.end() :]
    steps = [step for text in branch if (step := _read(text, code)).subject]
    work = [step for step in steps if not _HOUSEKEEPING.search(step.subject)]
    request = _read(message, code)
    if not request.subject:
        return _compose(work or steps, "branch-commits")
    if not request.paragraphs and len(work) <= _SHORT_BRANCH:
        request.paragraphs.extend(text for step in work for text in step.paragraphs)
    return _compose([request], "pull-request")


def _compose(accounts: list[_Account], source: str) -> Statement | None:
    parts = []
    for subject, paragraphs in accounts:
        # A subject that names the edit is still better than nothing at all.
        if not (is_remedy(subject) and any(len(text.split()) > 5 for text in paragraphs)):
            parts.append(subject)
        parts += paragraphs
    text = "\n\n".join(dict.fromkeys(filter(None, parts)))
    return Statement(text, source) if _WORD.search(text) else None


def _plain(written: str) -> str:
    text = without_credentials(printable(written[:_LONGEST_MESSAGE]))
    return without_markup(re.sub(r"<!--.*?-->", "", text, flags=re.DOTALL)).strip()


def _read(message: str, code: FixCode) -> _Account:
    subject, _, body = _plain(message).partition("\n")
    if re.match(r"[a-z]", body) and not subject.endswith("."):  # A subject that was wrapped.
        rest, _, body = body.partition("\n\n")
        subject = " ".join(f"{subject} {without_trailers(rest)}".split())
    subject = without_references(without_trailers(subject).strip())
    subject = _LABEL.sub(lambda label: f"{label['scope']}: " if label["scope"] else "", subject)
    first, *others = _SENTENCE_END.split(subject)
    subject = f"{code.masked(without_means(first))} {_symptoms(' '.join(others), code)}".strip()
    paragraphs = [
        paragraph
        for paragraph in _paragraphs(without_trailers(body), code)
        if paragraph.removeprefix("- ") not in subject
    ]
    if not _WORD.search(subject) or _SQUASHED_MERGE.fullmatch(subject):
        subject = paragraphs.pop(0) if paragraphs else ""
    return _Account(subject, paragraphs)


def _paragraphs(body: str, code: FixCode) -> Iterator[str]:
    in_remedy = introduced_by_remedy = False
    for block in _blocks(body):
        if _CODE.match(block):
            if not (in_remedy or introduced_by_remedy or code.is_in(block) or _DIFF.search(block)):
                yield block
        elif _HEADING.fullmatch(block):
            in_remedy, introduced_by_remedy = opens_remedy(block), False
        elif not in_remedy:
            kept = "\n".join(filter(None, (_item(item, code) for item in _items(block))))
            introduced_by_remedy = block.endswith(":") and not kept.endswith(":")
            if kept:
                yield kept


def _blocks(body: str) -> Iterator[str]:
    """Paragraphs, headings and code, each by itself."""
    for number, part in enumerate(re.split(r"(?ms)^( *```.*?(?:^ *``` *$|\Z))", body)):
        if number % 2:
            yield part
            continue
        for paragraph in re.split(r"\n\s*\n", part):
            lines = paragraph.strip("\n").rstrip().splitlines()
            if lines and _HEADING.fullmatch(lines[0]):
                yield lines.pop(0)
            # An indented line is code, unless it continues a list item.
            listed = any(map(_BULLET.match, lines))
            starts = (at for at, line in enumerate(lines) if _CODE.match(line) and not listed)
            start = next(starts, len(lines))
            yield from filter(None, ("\n".join(lines[:start]), "\n".join(lines[start:])))


def _items(paragraph: str, *, wrapped: bool = False) -> list[str]:
    """The paragraph unwrapped: one line, or one for each item of a list."""
    items: list[str] = []
    for line in paragraph.splitlines():
        # Some people write a sentence a line, with no full stops.
        if (
            not items
            or _BULLET.match(line)
            or (not wrapped and line[:1].isupper() and len(items[-1]) < 55)
        ):
            items.append(line)
        else:
            items[-1] += " " + line.strip()
    return items


def _item(item: str, code: FixCode) -> str:
    bullet = _BULLET.match(item)
    if bullet is None:
        return _symptoms(item.strip(), code)
    # A squashed branch lists its commits.
    text = _LABEL.sub("", item[bullet.end() :])
    is_chore = _CHORE.match(text) or (len(text) < 40 and _HOUSEKEEPING.search(text))
    kept = "" if is_chore else _symptoms(text, code)
    return kept and f"- {kept}"


def _symptoms(prose: str, code: FixCode, *, keep_orders: bool = False) -> str:
    """With ``keep_orders``, "Call it with None" is taken for usage rather than for the edit."""
    is_edit = proposes_remedy if keep_orders else is_remedy
    kept = []
    for written in _SENTENCE_END.split(prose):
        sentence = without_references(written)
        if sentence != written and len(_WORD.findall(sentence)) < 3:
            continue
        if not keep_orders:
            sentence = without_means(sentence)
        if code.is_asked_for_in(sentence):
            kept.append(code.masked(sentence))
        elif not (is_edit(sentence) or code.is_in(sentence)):
            kept.append(sentence)
    return " ".join(kept)
