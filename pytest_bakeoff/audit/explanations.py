"""Sentences that give the diagnosis or the means away without ordering an edit."""

from __future__ import annotations

import re

from pytest_bakeoff.audit.detector import AuditContext
from pytest_bakeoff.audit.edits import squeezed
from pytest_bakeoff.audit.snapshots import words_of
from pytest_bakeoff.audit.vocabulary import is_code_name, stem, topics
from pytest_bakeoff.languages.diff import defined_names

_CAUSE = re.compile(
    r"""\b(?:because|since|due[ ]to|caused[ ]by)\b(.+)
    | (.+?)(?:,[ ](?:so|which|causing|leaving|making)|[ ]caus(?:ed|es|ing))\b""",
    re.IGNORECASE | re.VERBOSE,
)
_MEANS = re.compile(r"\b(?:via|[Uu]s(?:e|es|ing)|through|by|[Cc]alls?) +(?:the +)?`?(\w[\w.:]*)")
_EXPRESSION = re.compile(r"[\w.]+(?:\([^()]+\)|\[[^][]+\])")
_CODE = re.compile(r"`[^`]*`|[\w.]+\(\)|\w*(?:_|[a-z][A-Z])\w*")
_DECLARATIONS = (".d.ts", ".pyi")
_SMALL_FIX, _LOCAL_FIX = 6, 20


def explains_cause(sentence: str, case: AuditContext) -> bool:
    """The fix is a few lines, and the reason given for the fault is in the terms of those lines."""
    found = _CAUSE.search(sentence)
    if found is None or not is_small(case):
        return False
    cause = found[1] or found[2]
    tested = words_of(" ".join([case.test_code, *case.test_strings]))
    changed = "\n".join([case.source_code, *(line for e in case.source for line in e.removed)])
    # What the tests use is the interface, which a symptom has to name.
    prose = _CODE.sub(lambda code: " ".join(words_of(code[0]) - tested), cause)
    operations = re.findall(r"\.(\w{4,})(?=\()|[(,] ?(\w{4,})=(?!=)", changed)
    if {stem(call or keyword) for call, keyword in operations} & topics(prose):
        return True
    if any(map(is_code_name, (words_of(cause) & words_of(changed)) - tested)):
        return True
    near = squeezed("".join(edit.surroundings for edit in case.source))
    return any(
        squeezed(code) in near and code.partition("(")[0].rpartition(".")[2] not in tested
        for code in _EXPRESSION.findall(cause)
    )


def names_internals(sentence: str, case: AuditContext) -> bool:
    """A local fix is at a name that no test or document has, and so no user would know."""
    names = set(filter(is_code_name, words_of(sentence)))
    if not names or case.source_code.count("\n") >= _LOCAL_FIX:
        return False
    names -= words_of(" ".join([case.test_code, *case.test_strings]))
    for edit in case.source:
        around = defined_names(edit.surroundings.split("\n"))
        changed = words_of("\n".join([*edit.bare, *edit.removed]))
        if any(_is_internal(name, case) for name in names & (around | changed)):
            return True
    return False


def _is_internal(name: str, case: AuditContext) -> bool:
    paths = list(case.base.paths_with(frozenset([name])))
    if any(not case.layout.is_source(path) or path.endswith(_DECLARATIONS) for path in paths):
        return False
    definition = re.compile(rf"\b(?:def|class|function) {name}\b|\b{name}(?: ?[:=] |\(.*\) \{{)")
    return any(definition.search(case.base.text(path)) for path in paths)


def is_small(case: AuditContext) -> bool:
    """Whether the fix is short enough for one plain word to give it away."""
    return case.source_code.count("\n") < _SMALL_FIX


def names_means(sentence: str, case: AuditContext) -> bool:
    """It says to work through a function that the solution starts to call."""
    removed = "\n".join(line for edit in case.source for line in edit.removed)
    for path in _MEANS.findall(sentence):
        *owners, name = re.split(r"[.:]", path.rstrip(".:"))
        call = re.compile(rf"\b{name}\(")
        if (
            (owners or is_code_name(name))
            and call.search(case.source_code)
            and not call.search(removed)
            and name not in defined_names(case.source_code.split("\n"))
            and (not call.search(case.test_code) or case.base.lacking([name]))
        ):
            return True
    return False
