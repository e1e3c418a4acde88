"""Ways in which a statement gives the answer away."""

from __future__ import annotations

import keyword
import re
from collections.abc import Iterator
from posixpath import basename

from pytest_bakeoff.audit.detector import AuditContext, Detection
from pytest_bakeoff.audit.edits import squeezed
from pytest_bakeoff.audit.explanations import explains_cause, is_small, names_internals, names_means
from pytest_bakeoff.audit.snapshots import words_of
from pytest_bakeoff.audit.vocabulary import is_code_name, sentences
from pytest_bakeoff.languages.diff import defined_names
from pytest_bakeoff.statements.fix_descriptions import (
    FixCode,
    describes_fix,
    proposes_fix,
    without_method,
)
from pytest_bakeoff.statements.references import references_in

_SHORTEST_LINE = 12
_TINY_FIX = 2
_NO_LOGIC = re.compile(r"(?:import|from|export \{|@)|.*\brequire\(|\W*$|raise \w+$")
_LEAD = re.compile(r"^(?:[-*+] +|[\w./, -]{1,30}: +(?=[a-z]))")
_SYNTAX = {*keyword.kwlist, "self", "this", "const", "function", "value", "error", "type", "when"}
_COMPARISON = re.compile(r"[\w.]+ (?:[<>]=?|[=!]==?|is(?: not)?) [\w.]+")
_FAULT = re.compile(r"\b(?:bug|problem|cause|culprit|fault|mistake|fix|wrong)\b", re.IGNORECASE)
_ARGUMENT = re.compile(r"\w+=[^=\s]+")
_ASSERTION = re.compile(r"\b(?:assert\w*|expect)\b")
_TITLE = re.compile(r"""\b(?:it|test)\((["'`])(.{15,}?)\1""")


def solution_in_statement(case: AuditContext) -> Iterator[Detection]:
    """What the base already has, a traceback may show. What the tests use is interface."""
    statement = squeezed(case.account)
    spans = re.findall(r"`([^`\n]*\w[=(][^`\n]{4,})`", case.account)
    tests = squeezed("".join(line for edit in case.tests for line in edit.code))
    for edit in case.source:
        lines = [
            code
            for code, bare in zip(edit.code, edit.bare, strict=True)
            if not (_NO_LOGIC.match(bare) or defined_names([bare]))
        ]
        quotes = [
            *(line for line in lines if len(line) >= _SHORTEST_LINE and re.search(r"[=(]", line)),
            *(quote.strip("`") for quote in FixCode(edit.patch, case.account).quotes),
            *spans,
        ]
        added = squeezed("".join(lines))
        for quote in quotes:
            text = squeezed(quote).rstrip(":{,")
            is_shared = text in statement and text in added and text not in tests
            # An argument is news wherever else the file passes it.
            old = "".join(edit.removed) if _ARGUMENT.fullmatch(quote) else edit.before
            if is_shared and text not in squeezed(old):
                yield Detection(f"The solution adds this to {edit.path}: {quote}")
                break


def remedy_in_statement(case: AuditContext) -> Iterator[Detection]:
    """Wording alone misleads, so an order counts only if it names something of the fix."""
    removed = words_of("\n".join(line for edit in case.source for line in edit.removed))
    new = words_of(case.source_code) - removed - words_of(case.test_code) - _SYNTAX
    new = frozenset(
        word for word in new if len(word) > 3 and (is_small(case) or is_code_name(word))
    )
    for sentence in _sentences(case.account):
        means = sentence[len(without_method(sentence)) :]
        if (proposes_fix(sentence) and len(sentence.split()) > 3) or (
            new & words_of(sentence if describes_fix(sentence) else means)
            or _spells_out_edit(sentence, case)
            or names_means(sentence, case)
        ):
            yield Detection(f"It gives the remedy: {sentence}")
        elif _gives_place(sentence, case) or names_internals(sentence, case):
            yield Detection(f"It gives the place: {sentence}")
        elif explains_cause(sentence, case):
            yield Detection(f"It gives the cause: {sentence}")


def pointer_to_fix(case: AuditContext) -> Iterator[Detection]:
    """The id of another commit, such as the one that brought the bug, is part of the symptom."""
    fix = case.task.fix_commit or ""
    for word in sorted(case.stated):
        if len(word) >= 7 and fix.startswith(word):
            yield Detection(f"It names the commit of the fix: {word}")
    for sentence in _sentences(case.account):
        for reference in references_in(sentence):
            if re.search(r"://|[#!]\d|\b(?:gh|bpo|issue|ticket|pr|request)\W?\d", reference, re.I):
                yield Detection(f"It refers to a place where the fix may be read: {reference}")


def hidden_tests_in_statement(case: AuditContext) -> Iterator[Detection]:
    """A test may well grow from the report's example. Only its name and its checks count."""
    statement = squeezed(case.account)
    assertions = []
    for edit in case.tests:
        code = "\n".join(edit.code)
        names = [name for name in re.findall(r"\bdef (test\w+)", code) if name in case.stated]
        titles = [title for _, title in _TITLE.findall(code) if f'"{squeezed(title)}"' in statement]
        files = [] if edit.before or basename(edit.path) not in case.account else [edit.path]
        # Another class may have a test of the same name. A test that is only edited is not hidden.
        removed = "\n".join(edit.removed)
        for name in names + titles + files:
            if not re.search(rf"\b{re.escape(name)}(?!\w)", removed):
                yield Detection(f"It names a hidden test: {name}")
        assertions += [
            line
            for line in edit.code
            if len(line) >= _SHORTEST_LINE and _ASSERTION.search(line) and line not in edit.before
        ]
    quoted = [line for line in assertions if squeezed(line) in statement]
    if quoted and 2 * len(quoted) >= len(assertions):
        yield Detection(f"It has {len(quoted)} of {len(assertions)} hidden assertions: {quoted[0]}")


def _sentences(statement: str) -> Iterator[str]:
    for sentence in sentences(statement):
        yield sentence if proposes_fix(sentence) else _LEAD.sub("", sentence)


def _spells_out_edit(sentence: str, case: AuditContext) -> bool:
    """It has the condition to add, the package to upgrade, or the one call of a tiny fix."""
    if re.search(r"\b(?:guard|check)\b", sentence) and any(
        condition in sentence for condition in _COMPARISON.findall(case.source_code)
    ):
        return True
    if package := re.match(r"(?:upgrade|bump) `?([\w@/.-]+)", sentence, re.IGNORECASE):
        return any(package[1] in line for edit in case.solution for line in edit.code)
    if case.source_code.count("\n") >= _TINY_FIX:
        return False
    removed = "\n".join(line for edit in case.source for line in edit.removed)
    calls = re.findall(r"(?m)^[\w.]+\.(\w{5,})\(.*\);?$", case.source_code)
    return any(re.search(rf"\b{call}e?s\b", sentence) for call in calls if call not in removed)


def _gives_place(sentence: str, case: AuditContext) -> bool:
    """A line of a file that the fix edits, or a private function of it that is blamed."""
    for edit in case.source:
        if basename(edit.path) in sentence and re.search(r"\bline \d|\.\w+(?::|#L)\d", sentence):
            return True
        if _FAULT.search(sentence) or describes_fix(sentence):
            private = re.findall(r"\b_[a-zA-Z]\w+", sentence)
            if any(re.search(rf"(?:def|function) {name}\b", edit.patch) for name in private):
                return True
    return False
