"""Ways in which a correct fix could fail: the tests need what nothing tells the agent."""

from __future__ import annotations

import re
from collections.abc import Iterator
from posixpath import basename

from pytest_bakeoff.audit.detector import AuditContext, Detection
from pytest_bakeoff.audit.edits import Edit
from pytest_bakeoff.audit.snapshots import words_of
from pytest_bakeoff.languages.diff import defined_names

_RAISED = re.compile(r"\b(?:raise|throw new) (?:\w+\.)*([A-Z]\w+)")
_DECLARED = r"\b(?:def|class|function\*?|const|let|var|as|interface|enum|type) +{0}\b"


def missing_interface(case: AuditContext) -> Iterator[Detection]:
    for name, edit in _new_names(case).items():
        if _is_private(name):
            continue
        signature = _signature(name, edit)
        offer = f"`{edit.path}` provides `{signature or _owner(name, edit) or name}`."
        if name not in case.stated:
            yield Detection(f"The tests use `{name}`, which only the solution names.", offer=offer)
        elif signature and _needs_telling(signature, name, case):
            yield Detection(f"The tests call `{name}`, whose arguments are not given.", offer=offer)
    yield from _new_parameters(case)
    yield from _changed_exceptions(case)
    for edit in case.source:
        module = basename(edit.path).partition(".")[0]
        imports = re.compile(rf"\b(?:import|from|require)\b.*\b{re.escape(module)}\b")
        if (
            not edit.before
            and module not in case.stated
            and any(imports.search(line) for test in case.tests for line in test.code)
            and case.base.lacking([module])
        ):
            yield Detection(
                f"The tests import {edit.path}, which only the solution names.",
                offer=None if _is_private(module) else f"There is a new module, `{edit.path}`.",
            )


def private_details(case: AuditContext) -> Iterator[Detection]:
    """No offer: to name them would be to dictate the solution."""
    for name in _new_names(case):
        if _is_private(name) and name not in case.stated:
            yield Detection(f"The tests use `{name}`, a private name that the solution introduces.")
    used = _used_words(case) - case.stated
    for edit in case.source:
        redefined = defined_names(edit.bare) & defined_names(edit.removed) & used
        for name in sorted(filter(_is_private, redefined)):
            if (signature := _signature(name, edit)) and signature not in edit.before:
                yield Detection(
                    f"The tests rely on the solution's new form of the private `{name}`."
                )


def _new_parameters(case: AuditContext) -> Iterator[Detection]:
    """A word such as "strict" is somewhere in every base, and still new to this function."""
    passed = set(re.findall(r"(?m)(?:^|[(,] ?)(\w+)=(?!=)", case.test_code)) - case.stated
    passed = (passed & words_of(case.source_code)) - _new_names(case).keys()
    for edit in case.source:
        for name in sorted(passed):
            for owner in sorted(_owners(name, edit.code_after) - _owners(name, edit.before)):
                if re.search(rf"\b{owner}\((?:[^()]|\([^()]*\))*\b{name}=", case.test_code):
                    yield Detection(
                        f"The tests pass `{name}`, which only the solution's `{owner}` takes.",
                        offer=f"`{edit.path}` provides `{owner}(..., {name})`.",
                    )


def _changed_exceptions(case: AuditContext) -> Iterator[Detection]:
    """A first exception can be guessed from its neighbours. A change of class cannot."""
    for edit in case.source:
        old, new = (set(_RAISED.findall("\n".join(lines))) for lines in (edit.removed, edit.bare))
        if old - new:
            for name in sorted((new - old - case.stated) & words_of(case.test_code)):
                yield Detection(
                    f"The tests expect `{name}` where the base raises `{min(old - new)}`.",
                    offer=f"The error to raise is `{name}`.",
                )


def _is_private(name: str) -> bool:
    return name.startswith("_") and not name.endswith("__")


def _used_words(case: AuditContext) -> frozenset[str]:
    """Those of the tests' code, and of strings that may name something to patch."""
    dotted = [text for text in case.test_strings if re.fullmatch(r"[\w.]*\b_\w+[\w.]*", text)]
    return words_of(" ".join([case.test_code, *dotted]))


def _new_names(case: AuditContext) -> dict[str, Edit]:
    """What the solution defines, the tests take from it, and the base has nowhere."""
    new = case.base.lacking(_used_words(case) & words_of(case.source_code))
    names: dict[str, Edit] = {}
    for name in sorted(new):
        edits = [edit for edit in case.source if _defines("\n".join(edit.bare), name)]
        if edits and _takes(case.test_code, name):
            # Another file may only export it.
            names[name] = next((edit for edit in edits if _signature(name, edit)), edits[0])
    return names


def _defines(code: str, name: str) -> bool:
    forms = (
        _DECLARED.format(name),
        rf"\b{name}\?? *(?::|=(?![=>]))",
        rf"^(?:static |async |get )*{name}\(.*\{{$",
        rf"\bdef .*[(,] *{name}\b",
        rf"\b(?:opts|options|config|settings)\??\.{name}\b",
    )
    return not name[0].isdigit() and bool(re.search("|".join(forms), code, re.MULTILINE))


def _takes(tests: str, name: str) -> bool:
    """As against having a variable of its own by that name."""
    if re.search(rf"\bself\.{name} = |\b(?:def|class|function) {name}\b", tests):
        return False
    if re.search(rf"\.{name}\b|\bimport\b.*\b{name}\b|\b{name}\b.*= require\(", tests):
        return True
    own = (
        rf"{_DECLARED.format(name)}|(?:^|, ){name}(?:, \w+)* = "
        rf"|\b(?:def|for|lambda) [^:\n]*\b{name}\b"
    )
    taken = rf"\b{name}(?:[(:]|=(?!=))"
    return not re.search(own, tests, re.MULTILINE) and bool(
        _is_private(name) or re.search(taken, tests)
    )


def _signature(name: str, edit: Edit) -> str | None:
    """A function's name and parameters, or a class's name and bases."""
    code = edit.code_after
    declared = re.search(rf"\b(?:def|function\*?|class) +{name}(?=[(<])", code) or re.search(
        rf"(?m)^ +(?:static |async )*{name}(?=\(.*\{{$)", code
    )
    if not declared:
        return None
    depth = 0
    for at in range(declared.end(), len(code)):
        depth += (code[at] == "(") - (code[at] == ")")
        if code[at] == ")" and not depth:
            written = " ".join(code[declared.start() : at + 1].split())
            return re.sub(r"(?<=\() |,? (?=\)$)", "", written)
    return None


def _owner(name: str, edit: Edit) -> str | None:
    """The signature of a function that has a parameter of this name."""
    owners = _owners(name, edit.code_after)
    return f"{min(owners)}(..., {name})" if owners else None


def _owners(name: str, code: str) -> set[str]:
    """The public functions that have a parameter of this name. A constructor goes by its class."""
    parameters = r"(?:(?!\) ?(?:->|:))[^{])*?"
    owners = set()
    for found in re.finditer(rf"\b(?:def|function) +(\w+)\({parameters}\b{name}\b", code):
        classes = found[1] == "__init__" and re.findall(r"(?m)^class (\w+)", code[: found.start()])
        owners.add(classes[-1] if classes else found[1])
    return {owner for owner in owners if not _is_private(owner)}


def _needs_telling(signature: str, name: str, case: AuditContext) -> bool:
    """One plain argument can be guessed. A callback, or the order of several, cannot."""
    if signature.startswith("class ") or re.search(rf"\b{name}\([^)]", case.task.statement):
        return False
    inner = signature.partition("(")[2][:-1]
    takes_function = bool(re.search(r"Callable|=>", inner))
    while (flat := re.sub(r"\([^()]*\)|\[[^][]*\]|\{[^{}]*\}|<[^<>]*>|=>", "", inner)) != inner:
        inner = flat
    plain = (re.fullmatch(r"\s*(\w+)\s*(?::[^=]*)?", each) for each in inner.split(","))
    required = {found[1] for found in plain if found} - {"self", "cls"}
    return takes_function or (len(required) > 1 and not required <= case.stated)
