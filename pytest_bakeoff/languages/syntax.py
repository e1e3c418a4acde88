"""What the package needs to know about the text of a source file."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from pytest_bakeoff.languages.awareness import AwareLine
from pytest_bakeoff.languages.declarations import Declaration
from pytest_bakeoff.languages.line_patterns import LinePatterns
from pytest_bakeoff.languages.outline import Block

_STRING = r"""\"{3}((?:[^"\\]|\\.|"(?!""))*)\"{3} | '{3}((?:[^'\\]|\\.|'(?!''))*)'{3}
    | "((?:[^"\\\n]|\\.)*)" | '((?:[^'\\\n]|\\.)*)'"""
_COMMON_LINES = LinePatterns()


class Span(NamedTuple):
    """A comment, a docstring or a string literal, by its offsets in characters."""

    start: int
    end: int
    # What stands between a literal's quotes. None for a comment or a docstring.
    content: str | None = None


class Signature(NamedTuple):
    """The heading of a function, or of a class with its bases."""

    name: str
    # As written, on one line, up to the closing parenthesis.
    text: str
    parameters: Sequence[str] = ()
    # The parameters that a caller must pass.
    required: Sequence[str] = ()
    takes_callback: bool = False
    # For a constructor, the class by whose name it is called.
    constructs: str | None = None


class Mutation(NamedTuple):
    """A replacement of some characters of a file. ``description`` reads on from "when"."""

    start: int
    end: int
    new: str
    description: str

    @classmethod
    def of_token(cls, start: int, old: str, new: str) -> Mutation:
        """Return the mutation that replaces or drops one operator or constant."""
        change = f"becomes `{new}`" if new else "is dropped"
        return cls(start, start + len(old), new, f"`{old.strip()}` {change}")

    @classmethod
    def of_statement(cls, start: int, end: int, empty_statement: str) -> Mutation:
        """Return the mutation that drops one statement."""
        return cls(start, end, empty_statement, "a statement is dropped")


class CheckedCall(NamedTuple):
    """An expression of a test that calls something, on one line and without its assertion."""

    text: str
    # Its position among the values that the assertion compares.
    operand: int = 0
    must_raise: bool = False


class CheckoutFiles(NamedTuple):
    """The files of a checkout, for following a test's imports."""

    paths: Collection[str]
    read: Callable[[str], str]
    is_source: Callable[[str], bool]
    # Whether a path is the project's and not its tests'. A built copy of the source counts.
    is_project: Callable[[str], bool]


class Syntax:
    """Reads a language's source files. No method raises on a file that does not parse.

    ``lines`` serves mining, which sees only diffs and has to be fast. The methods take whole
    files. The base class, which also reads files that are no code, has no parser: it knows quoted
    strings and ``#`` comments, and finds nothing else. See ``TreeSitterSyntax`` for a new language.
    """

    has_parser = False
    # Whether tests are compiled against what the project declares. One that uses a missing name,
    # or passes the wrong types, then keeps all the tests that are compiled with it from running.
    is_compiled = False
    # Whether a file is built only because another declares it, and so must exist even if empty.
    has_declared_files = False
    # A regular expression for a comment, where there is no parser.
    comment = r"\#[^\r\n]*"

    def __init__(self, lines: LinePatterns = _COMMON_LINES) -> None:
        self.lines = lines

    def for_file(self, path: str) -> Syntax:
        """Return the syntax that reads this file, which has one of the language's suffixes."""
        return self

    def is_private(self, name: str) -> bool:
        """Whether a name is, by convention, not for a project's users."""
        return name.startswith("_") and not name.endswith("__")

    def is_private_module(self, name: str) -> bool:
        """Whether a module or a folder of this name is, by convention, not for users."""
        return self.is_private(name) or name in ("internal", "internals")

    def is_standard_module(self, module: str) -> bool:
        """Whether an imported module comes with the language."""
        return False

    def comments_and_strings(self, path: str, source: str) -> Iterator[Span]:
        """Yield the file's comments and string literals in order. None of them overlap."""
        pattern = f"(?P<comment>{self.comment})|{_STRING}"
        for found in re.finditer(pattern, source, re.VERBOSE | re.DOTALL):
            yield Span(*found.span(), None if found["comment"] else found[found.lastindex or 0])

    def bare(self, path: str, source: str) -> str:
        """Return the source without comments and with blank strings. Lines and offsets stay."""
        parts: list[str] = []
        end = 0
        for span in self.comments_and_strings(path, source):
            blank = re.sub(r"[^\n]", " ", source[span.start : span.end])
            is_string = span.content is not None and len(blank) > 1
            parts += source[end : span.start], f'"{blank[1:-1]}"' if is_string else blank
            end = span.end
        return "".join([*parts, source[end:]])

    def declarations(self, path: str, source: str) -> Sequence[Declaration]:
        """Return what a file of a compiled language declares."""
        return ()

    def names_taken_from(self, path: str, source: str, code: str) -> set[str]:
        """Return the words of some bare code that could be top-level names of this file."""
        return set(re.findall(r"(?<![\w.])\w+", code))

    def signatures(self, path: str, source: str) -> Sequence[Signature]:
        """Return the signatures of the file's functions and methods."""
        return ()

    def normalize(self, path: str, source: str) -> str | None:
        """Return a form without comments, types, imports and layout. None if it does not parse.

        In doubt, take more out: a mutation is then not tried, and nothing false is reported.
        """
        return None

    def mutations(self, path: str, source: str) -> Iterable[Mutation]:
        """Return the small mistakes that could be made in a file that parses."""
        return ()

    def module_name(self, path: str) -> str:
        """Return a word that every import of this file contains."""
        return path.rpartition("/")[2].rpartition(".")[0]

    def imports_file(self, path: str, source: str, target: str) -> bool:
        """Whether the file at ``path`` imports the file at ``target``."""
        return False

    def shares_scope(self, path: str, target: str) -> bool:
        """Whether two files are compiled as one package, whose private names both can use."""
        return False

    def is_entry_point(self, path: str, read: Callable[[str], str]) -> bool:
        """Whether users import this file. ``read`` gives any file's text, or "" if it is absent."""
        return False

    def declares_types(self, path: str) -> bool:
        """Whether the file only declares the types of an interface."""
        return False

    def exported_names(self, path: str, source: str) -> Collection[str]:
        """Return the names that the file expressly offers to those who import it."""
        return ()

    def exports_all_of(self, path: str, source: str, target: str) -> bool:
        """Whether the file at ``path`` passes on every name of the file at ``target``."""
        return False

    def outline(self, path: str, source: str, files: Collection[str]) -> Block | None:
        """Return a test file's blocks, and which of ``files`` each imports. None if unreadable."""
        return None

    def aware_lines(self, path: str, source: str) -> Iterable[AwareLine]:
        """Return the lines whose code looks at its tests, or would satisfy any of them."""
        return ()

    def test_source(self, test: str, source: str) -> str | None:
        """Return a test's code, given its id and its file. None if it is inherited or generated."""
        return None

    def written_test(self, test: str, source: str) -> str | None:
        """Return ``test_source`` as it is written in the file, for a person to read."""
        code = self.test_source(test, source)
        if not code or (start := source.find(code)) < 0:
            return code
        rest_of_line = source[start + len(code) :].partition("\n")[0]
        return source[source.rfind("\n", 0, start) + 1 : start] + code + rest_of_line.rstrip()

    def checked_call(self, path: str, source: str, line: int) -> CheckedCall | None:
        """Return the call that a line of a test makes, or whose result it checks."""
        return None

    def project_names_used(
        self, test: str, frames: Sequence[tuple[str, int]], project: CheckoutFiles
    ) -> set[str]:
        """Return the names through which a test, failing at these frames, uses the project."""
        return set()


def blank_comments(source: str, spans: Iterable[Span]) -> str:
    """Return the source with spaces for its comments, so that every offset stays the same."""
    parts: list[str] = []
    end = 0
    for span in spans:
        if span.content is None:
            parts += source[end : span.start], " " * (span.end - span.start)
            end = span.end
    return "".join([*parts, source[end:]])


def to_ascii(source: str) -> str:
    """Return an ASCII copy that parses alike, so that a parser's byte offsets count characters."""
    if source.isascii():
        return source
    return re.sub(r"[^\0-\x7f]", "_", re.sub(r"[^\S\0-\x7f]|\ufeff", "\f", source))


def signature_text(heading: str) -> str:
    """Return a function's heading on one line, without the padding of its parentheses."""
    return re.sub(r"(?<=\() |,? (?=\)$)", "", " ".join(heading.split()))


def next_integer(token: str) -> str | None:
    """Return the integer after a small decimal one, or None if the token is anything else."""
    return str(int(token) + 1) if re.fullmatch(r"0|[1-9]\d{0,8}", token) else None


# Pairs of operators that are easily confused, and that most languages have.
OPERATOR_SWAPS = {
    "==": "!=",
    "!=": "==",
    "<": "<=",
    "<=": "<",
    ">": ">=",
    ">=": ">",
    "+": "-",
    "-": "+",
}
