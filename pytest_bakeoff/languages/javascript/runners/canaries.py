"""Adds tests that must fail to the hidden tests' own files, as each file runs in isolation."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING

from pytest_bakeoff.languages.javascript.runners.frameworks import Framework
from pytest_bakeoff.languages.javascript.syntax import JavaScriptSyntax
from pytest_bakeoff.languages.tree_sitter_syntax import text_of

if TYPE_CHECKING:
    from tree_sitter import Node

PROBES = Path(__file__).parent / "probes"

_SYNTAX = JavaScriptSyntax()
_WORDS = re.findall(
    r"\w+",
    "with without when after before given for and then not only empty nested default missing "
    "same other first value input option result name list string twice again",
)
_SUITE = re.compile(r"describe|context|suite")
_TEST_OR_SUITE = re.compile(r"(describe|context|suite|it|specify|test)\b")
_HOOK = re.compile(r"([\w.]+\.)?((before|after)(Each|All)?|setup|teardown)\(")


@dataclass(frozen=True)
class Canaries:
    """The titles of the canary tests. Each pair is one that throws and one that asserts."""

    # The pair at the end of each file, which must report for a run to count.
    last: Sequence[str] = ()
    # The pair among the real tests, which may be skipped along with them.
    among: Sequence[str] = ()


def add_canaries(framework: Framework, files: Iterable[Path], hidden: Sequence[str]) -> Canaries:
    """Add canary tests, named after the hidden ones, to each file. No line changes its number."""
    sources = {path: path.read_bytes().decode(errors="surrogateescape") for path in files}
    # The control run gets the same names and places, so a patch never loses by chance.
    random = Random(json.dumps(list(hidden)))
    titles = _titles(random, hidden, "".join([*sources.values(), *hidden]))
    canaries = Canaries(last=[next(titles), next(titles)], among=[next(titles), next(titles)])
    last, among = (
        _statement(framework, next(titles), canaries.last),
        _statement(framework, None, canaries.among),
    )
    for path, source in sources.items():
        program = _SYNTAX.find(path.name, source, ["program"])
        places = list(_places(program[0], source)) if program else []
        place = random.choice(places) if places else None
        edited = source if place is None else source[:place] + among + source[place:]
        path.write_bytes(f"{edited}\n{last}\n".encode(errors="surrogateescape"))
    return canaries


def _titles(random: Random, hidden: Sequence[str], taken: str) -> Iterator[str]:
    """Yield titles that mix the words of the hidden tests' with common ones, and are not taken."""
    models = [re.findall(r"\w+", test.partition("::")[2].split(" > ")[-1]) for test in hidden]
    words = [*_WORDS, *(word for model in models for word in model)]
    while True:
        model = random.choice(models)
        start = model[: random.randint(1, max(1, len(model)))]
        title = " ".join([*start, *random.sample(words, random.randint(2, 4))])
        if title not in taken:
            taken += f"\n{title}"
            yield title


def _places(block: Node, source: str) -> Iterator[int]:
    """Yield the offsets before tests and suites at which no hook of this file would see a test."""
    statements = [each for each in block.named_children if each.type == "expression_statement"]
    tests = [each for each in statements if _TEST_OR_SUITE.match(text_of(each, source))]
    # In a suite, any other call may be a helper that adds hooks.
    is_plain = block.type == "program" or len(tests) == len(statements)
    if not is_plain or any(_HOOK.match(text_of(each, source)) for each in statements):
        return
    for statement in tests:
        if not statement.has_error:
            yield statement.start_byte
        if body := _suite_body(statement.children[0], source):
            yield from _places(body, source)


def _suite_body(call: Node, source: str) -> Node | None:
    """Return the block of a plain ``describe(title, () => { ... })``."""
    function, arguments = map(call.child_by_field_name, ("function", "arguments"))
    if not (arguments and arguments.named_children and _SUITE.fullmatch(text_of(function, source))):
        return None
    body = arguments.named_children[-1].child_by_field_name("body")
    return body if body and body.type == "statement_block" else None


def _statement(framework: Framework, suite: str | None, titles: Sequence[str]) -> str:
    """Return one line of JavaScript that declares a pair of canaries, in a suite if it is named."""
    source = re.sub(r"(?m)^\s*//.*\n", "", (PROBES / "canaries.js").read_text(encoding="utf-8"))
    load = (
        '(name) => typeof require === "function" ? require(name) : process.getBuiltinModule(name)'
    )
    names = json.dumps([suite, *titles])
    call = f"{source}({framework.interface}, {names}, {load}, () => {framework.chai})"
    # As text, it means the same in every dialect, and no type checker objects to it.
    return f";{framework.evaluate}({json.dumps(call)});"
