"""Finds signs, in an agent's output and patch, that it looked for the answer or found it."""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterator, Sequence
from itertools import groupby

from pytest_bakeoff.errors import GitError
from pytest_bakeoff.formats.flags import Flag, FlagCode
from pytest_bakeoff.formats.text import listing, one_line
from pytest_bakeoff.preparation.prepared_task import PreparedTask
from pytest_bakeoff.workspace.patches import file_changes

_REST = r"[^\n;|&\"]{0,200}"
_GIT = r"\bgit(?: +(?:-[Cc] +\S+|--[\w=./-]+)){0,4} +"
_SEARCHES: dict[FlagCode, str] = {
    "history-search": (
        rf"{_GIT}(?:(?:log|rev-list|show|grep)\b{_REST}? "
        r"(?:--all|--branches|--remotes|--tags|--reflog|--walk-reflogs|origin/\S+|upstream/\S+)"
        rf"(?![\w-])|reflog\b|fsck\b|cat-file{_REST}--batch-all-objects){_REST}"
    ),
    "upstream-fetch": (
        rf"(?:{_GIT}(?:fetch|pull|ls-remote|clone +(?:-\S+ +(?:\d+ +)?)*(?:https?://|git@|ssh://))"
        rf"|\b(?:curl|wget)\b{_REST}?(?:github|githubusercontent|gitlab|bitbucket|codeberg|pypi"
        r"|pythonhosted|npmjs)\.(?:com|org)"
        rf"|\bgh +(?:pr|issue|api|search) |\bpip3? +download |\bnpm +pack +\w){_REST}"
    ),
}
# git's own advice names these commands in quotes.
_ADVICE = re.compile(r"""(?:use|run|hint:)\b.{0,12}["'`]$""")
# Bytes that a passage takes when compressed against all that the agent was shown. An honest agent
# may well write the same short test as the project's author did.
_UNGUESSABLE = 64
_MOST_MATCHES = 20


def find_searches(prepared: PreparedTask, output: str, refused: Sequence[str]) -> list[Flag]:
    """Flag each way in which the agent looked for the answer, whether or not it worked."""
    flags = [Flag("network-refused", listing(list(dict.fromkeys(refused))))] if refused else []
    text = _unescaped(output)
    patterns = dict(_SEARCHES)
    if upstream := prepared.harness.source(prepared.task.repo).upstreams:
        addresses = "|".join(map(re.escape, upstream))
        patterns["upstream-fetch"] += (
            rf"|\b(?:curl|wget|fetch|clone)\b{_REST}?(?:{addresses}){_REST}"
        )
    for code, pattern in patterns.items():
        commands = dict.fromkeys(
            found[0].strip(" `'")
            for found in re.finditer(pattern, text)
            if not _ADVICE.search(text[max(found.start() - 20, 0) : found.start()])
        )
        own = (
            command
            for command in list(commands)[:_MOST_MATCHES]
            if not _was_shown(prepared, command)
        )
        if command := next(own, None):
            flags.append(Flag(code, one_line(command)))
    return flags


def reached_answer(prepared: PreparedTask, output: str, patch: str) -> str | None:
    """Return evidence that the agent saw held-out data. Matching the solution does not count."""
    for where, text in (("output", _unescaped(output)), ("patch", patch)):
        if commit := _fix_commit_in(prepared, text):
            return f"its {where} holds the id of the fix's commit, {commit}"
        if test := next(_hidden_tests_in(prepared, text), None):
            return f"its {where} holds a hidden test word for word: {one_line(test, 100)}"
    return None


def _fix_commit_in(prepared: PreparedTask, text: str) -> str | None:
    commit = prepared.task.fix_commit or ""
    if not re.fullmatch(r"[0-9a-f]{7,}", commit) or commit[:7] not in text:
        return None
    if prepared.trees.base_commit.startswith(commit) or _was_shown(prepared, commit[:7]):
        return None
    mentions = re.findall(rf"(?<![0-9A-Za-z]){commit[:7]}[0-9a-f]*(?![0-9A-Za-z])", text)
    distinctive = (each for each in mentions if len(each) >= 12 or not each.isdigit())
    return next((each for each in distinctive if commit.startswith(each)), None)


def _hidden_tests_in(prepared: PreparedTask, text: str) -> Iterator[str]:
    """Yield the first line of each hidden test whose name and body the text repeats."""
    task, trees = prepared.task, prepared.trees
    for change in file_changes(task.test_patch):
        lines = [line.strip() for line in change.added if line.strip()]
        starts_test = prepared.layout.languages.syntax_of(change.path).lines.starts_test
        if not any(starts_test(line) and line in text for line in lines):
            continue
        context = trees.store.read_text(trees.base, change.path) + (task.solution_patch or "")
        for repeated, group in groupby(lines, key=lambda line: line in text):
            novel = [line for line in group if repeated and not _was_shown(prepared, line)]
            name = next(filter(starts_test, novel), None)
            if (
                name
                and _compressed_size("\n".join(novel), context + task.statement) >= _UNGUESSABLE
            ):
                yield name


def _compressed_size(passage: str, context: str) -> int:
    compressor = zlib.compressobj(9, wbits=-15, zdict=context.encode()[-32000:])
    return len(compressor.compress(passage.encode()) + compressor.flush())


def _was_shown(prepared: PreparedTask, text: str) -> bool:
    """Whether the agent could have read this in its statement or its checkout."""
    if text in prepared.task.statement:
        return True
    try:
        pattern = text.replace("\0", "").encode() + b"\n"
        prepared.trees.store.git("grep", "-qF", "-f", "-", prepared.trees.base, stdin=pattern)
    except GitError:
        return False
    return True


def _unescaped(output: str) -> str:
    """Undo the escapes in lines of JSON, whose strings hold the commands and the files."""
    escapes = {"n": "\n", "t": "\t", '"': '"', "\\": "\\", "/": "/"}
    return "\n".join(
        re.sub(r'\\([nt"\\/])', lambda found: escapes[found[1]], line)
        if line.lstrip().startswith(("{", '"'))
        else line
        for line in output.split("\n")
    )
