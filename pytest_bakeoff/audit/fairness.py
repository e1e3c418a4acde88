"""Detects names and signatures that the tests need, and that nothing tells the agent."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from posixpath import basename

from pytest_bakeoff.audit.detector import AuditContext, Detection
from pytest_bakeoff.audit.edits import Edit
from pytest_bakeoff.audit.snapshots import words_of
from pytest_bakeoff.languages.syntax import Signature


def missing_interface(context: AuditContext) -> Iterator[Detection]:
    """Report public names, parameters, exceptions and modules that only the solution has."""
    for name, edit in _new_names(context).items():
        if edit.syntax.is_private(name):
            continue
        signature = _signature(name, edit)
        offer = f"`{edit.path}` provides `{_describe(name, edit)}`."
        if name not in context.stated:
            yield Detection(f"The tests use `{name}`, which only the solution names.", offer=offer)
        elif signature and _arguments_need_stating(signature, context):
            yield Detection(f"The tests call `{name}`, whose arguments are not given.", offer=offer)
    yield from _new_parameters(context)
    yield from _changed_exceptions(context)
    for edit in context.source:
        module = basename(edit.path).partition(".")[0]
        if (
            not edit.before
            and module not in context.stated
            and _is_imported(module, context, with_strings=True)
            and context.base.lacking([module])
        ):
            yield Detection(
                f"The tests import {edit.path}, which only the solution names.",
                offer=None
                if edit.syntax.is_private(module)
                else f"There is a new module, `{edit.path}`.",
            )


def private_details(context: AuditContext) -> Iterator[Detection]:
    """Report private names that the tests use. They are never suggested for the statement."""
    for name, edit in _new_names(context).items():
        if edit.syntax.is_private(name) and name not in context.stated:
            yield Detection(f"The tests use `{name}`, a private name that the solution introduces.")
    used = _used_words(context) - context.stated
    for edit in context.source:
        redefined = (
            edit.patterns.defined_names(edit.bare)
            & edit.patterns.defined_names(edit.removed)
            & used
        )
        for name in sorted(filter(edit.syntax.is_private, redefined)):
            if (signature := _signature(name, edit)) and signature.text not in edit.before:
                yield Detection(
                    f"The tests rely on the solution's new form of the private `{name}`."
                )


def _new_parameters(context: AuditContext) -> Iterator[Detection]:
    """Report keyword arguments that are new to a function, though the base has their names."""
    tests = context.test_code
    passed = set(re.findall(r"(?m)(?:^|[(,] ?)(\w+)=(?!=)", tests)) - context.stated
    passed = (passed & words_of(context.source_code)) - _new_names(context).keys()
    for edit in context.source:
        for name in sorted(passed & words_of("\n".join(edit.bare))):
            for function in sorted(_functions_taking(name, edit.signatures_after, edit)):
                is_passed = re.search(rf"\b{function}\((?:[^()]|\([^()]*\))*\b{name}=", tests)
                if is_passed and function not in _functions_taking(
                    name, edit.signatures_before, edit
                ):
                    yield Detection(
                        f"The tests pass `{name}`, which only the solution's `{function}` takes.",
                        offer=f"`{edit.path}` provides `{function}(..., {name})`.",
                    )


def _changed_exceptions(context: AuditContext) -> Iterator[Detection]:
    """Report a change of an exception's class. A first exception could be guessed."""
    for edit in context.source:
        old, new = map(edit.patterns.raised_classes, (edit.removed, edit.bare))
        if old - new:
            for name in sorted((new - old - context.stated) & words_of(context.test_code)):
                yield Detection(
                    f"The tests expect `{name}` where the base raises `{min(old - new)}`.",
                    offer=f"The error to raise is `{name}`.",
                )


def _used_words(context: AuditContext) -> frozenset[str]:
    """Return the words of the tests' code, and of strings that may name something to patch."""
    dotted = [text for text in context.test_strings if re.fullmatch(r"[\w.]*\b_\w+[\w.]*", text)]
    return words_of(" ".join([context.test_code, *dotted]))


def _new_names(context: AuditContext) -> dict[str, Edit]:
    """Return the names that the solution defines, the tests use and the base lacks."""
    new = context.base.lacking(_used_words(context) & words_of(context.source_code))
    names: dict[str, Edit] = {}
    for name in sorted(new):
        edits = [edit for edit in context.source if edit.patterns.binds("\n".join(edit.bare), name)]
        if (
            edits
            and not name[0].isdigit()
            and _tests_depend_on(context, name, edits[0].syntax.is_private(name))
        ):
            # Another file may only export it.
            names[name] = next((edit for edit in edits if _signature(name, edit)), edits[0])
    return names


def _tests_depend_on(context: AuditContext, name: str, is_private: bool) -> bool:
    """Whether the tests take the name from the project, as against having their own."""
    tests = context.test_code
    languages = {edit.patterns for edit in context.tests}
    if any(each.assigns_field(tests, name) or each.declares(tests, name) for each in languages):
        return False
    if re.search(rf"\.{name}\b", tests) or _is_imported(name, context, with_strings=False):
        return True
    if any(each.binds_locally(tests, name) for each in languages):
        return False
    return is_private or bool(re.search(rf"\b{name}(?:[(:]|=(?!=))", tests))


def _is_imported(name: str, context: AuditContext, *, with_strings: bool) -> bool:
    """Whether the name is on a line of the tests that imports something."""
    word = re.compile(rf"\b{re.escape(name)}\b")
    return any(
        word.search(line) and edit.patterns.is_import(line)
        for edit in context.tests
        for line in (edit.code if with_strings else edit.bare)
    )


def _signature(name: str, edit: Edit) -> Signature | None:
    return next((each for each in edit.signatures_after if each.name == name), None)


def _describe(name: str, edit: Edit) -> str:
    """Return the signature of a new function, or of one that has a new parameter, or the name."""
    if signature := _signature(name, edit):
        return signature.text
    functions = _functions_taking(name, edit.signatures_after, edit)
    return f"{min(functions)}(..., {name})" if functions else name


def _functions_taking(name: str, signatures: Iterable[Signature], edit: Edit) -> set[str]:
    """Return the public functions with this parameter. A constructor goes by its class."""
    functions = {each.constructs or each.name for each in signatures if name in each.parameters}
    return {function for function in functions if not edit.syntax.is_private(function)}


def _arguments_need_stating(signature: Signature, context: AuditContext) -> bool:
    """Whether the arguments cannot be guessed: there is a callback, or several in some order."""
    if re.search(rf"\b{signature.name}\([^)]", context.task.statement):
        return False
    required = set(signature.required)
    return signature.takes_callback or (len(required) > 1 and not required <= context.stated)
