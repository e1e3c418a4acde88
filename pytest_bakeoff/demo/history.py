"""The history of ``wording``, a small library with eight past bugs."""

from __future__ import annotations

from typing import NamedTuple


class Bug(NamedTuple):
    """A past bug: its commit replaces ``fault`` with ``fix`` in ``module``, and adds ``test``."""

    message: str
    module: str
    fault: str
    fix: str
    test: str
    # The scripted model that fixes it without the skill, if one does.
    easy_for: str = ""


class DemoCommit(NamedTuple):
    message: str
    # Each is a path, the text to replace (empty to add at the end), and the new text.
    edits: list[tuple[str, str, str]]


_PYTEST_INI = """\
[pytest]
pythonpath = .
# Starting pytest takes longer than these tests do.
addopts =
    -p no:cacheprovider -p no:unraisableexception -p no:doctest -p no:junitxml
    -p no:debugging -p no:pastebin -p no:faulthandler -p no:logging
    -p no:unittest -p no:subtests -p no:tmpdir -p no:legacypath -p no:recwarn
    -p no:threadexception -p no:stepwise -p no:setuponly -p no:setupplan
"""
_BAKEOFF_TOML = """\
environment = "host"
# These tests need none of the host's pytest plugins.
test_env = { PYTEST_DISABLE_PLUGIN_AUTOLOAD = "1" }
"""
_NUMBERS = '''\
def ordinal(number):
    """1st, 2nd, 3rd, 4th..."""
    suffix = {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{suffix}"


def file_size(size):
    """A number of bytes, in the largest unit that it fills."""
    for unit in ("B", "KiB", "MiB"):
        if size <= 1024:
            return f"{size:.4g} {unit}"
        size /= 1024
    return f"{size:.4g} GiB"
'''
_WORDS = '''\
def plural(noun):
    """The plural of a regular English noun."""
    if noun.endswith(("s", "x", "ch", "sh")):
        return noun + "es"
    return noun + "s"


def shorten(text, width):
    """The text, cut to at most `width` characters."""
    if len(text) <= width:
        return text
    return text[:width] + "..."
'''
_NUMBER_TESTS = """\
from wording.numbers import file_size, ordinal


def test_ordinal():
    assert [ordinal(n) for n in (1, 2, 3, 4, 21)] == ["1st", "2nd", "3rd", "4th", "21st"]


def test_file_size():
    assert [file_size(n) for n in (900, 1536)] == ["900 B", "1.5 KiB"]
"""
_WORD_TESTS = """\
from wording.words import plural, shorten


def test_plural():
    assert [plural(noun) for noun in ("cat", "box", "day")] == ["cats", "boxes", "days"]


def test_short_text_is_kept():
    assert shorten("hello", 5) == "hello"
"""
_TEENS = Bug(
    'ordinal(11) gives "11st"\n\nNumbers that end in 11, 12 or 13 all take "th".',
    "numbers",
    fault='    return f"{number}{suffix}"',
    fix='    return f"{number}th" if number % 100 in (11, 12, 13) else f"{number}{suffix}"',
    test='def test_teens():\n    assert [ordinal(11), ordinal(112)] == ["11th", "112th"]',
    easy_for="large",
)
_CITIES = Bug(
    'plural("city") gives "citys"\n\nNouns such as "city" and "baby" take "ies".',
    "words",
    fault='    return noun + "s"',
    fix='    if noun.endswith("y") and noun[-2:-1] not in "aeiou":\n'
    '        return noun[:-1] + "ies"\n'
    '    return noun + "s"',
    test='def test_consonant_and_y():\n    assert plural("city") == "cities"',
    easy_for="large",
)
_WHOLE_UNITS = Bug(
    'file_size(1024) gives "1024 B"\n\nA size of exactly one unit should read "1 KiB" or "1 MiB".',
    "numbers",
    fault="size <= 1024",
    fix="size < 1024",
    test="def test_whole_units():\n"
    '    assert [file_size(1024), file_size(1024**2)] == ["1 KiB", "1 MiB"]',
    easy_for="small",
)
# Its message gives the answer away, for the audit to find.
_TOO_WIDE = Bug(
    "shorten() overruns its width\n\n"
    'shorten("hello world", 8) is 11 characters long. It should be "hello...". '
    "The fault is on line 14 of words.py, where the slice has to stop at width - 3.",
    "words",
    fault="text[:width]",
    fix="text[: width - 3]",
    test='def test_dots_count():\n    assert shorten("hello world", 8) == "hello..."',
)
_PHRASES = '''\
def series(items):
    """The items in a sentence: a, b and c."""
    return ", ".join(items[:-1]) + " and " + items[-1]


def clock(seconds):
    """A length of time, in minutes and seconds."""
    return f"{seconds // 60}:{seconds % 60}"


def initials(name):
    """The first letter of each part of a name."""
    return "".join(part[0] for part in name.split(" "))


def sentence(text):
    """The text, with a capital letter at its start."""
    return text.capitalize()
'''
_PHRASE_BUGS = (
    Bug(
        'series(["tea"]) gives " and tea"\n\nA single item should stand alone, as "tea".',
        "phrases",
        fault='", ".join(items[:-1]) + " and " + items[-1]',
        fix='" and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))',
        test='def test_one_item():\n    assert phrases.series(["tea"]) == "tea"',
        easy_for="large",
    ),
    Bug(
        'clock(65) gives "1:5"\n\nSeconds always take two digits, so it should read "1:05".',
        "phrases",
        fault="{seconds % 60}",
        fix="{seconds % 60:02}",
        test='def test_two_digits():\n    assert phrases.clock(65) == "1:05"',
    ),
    Bug(
        'initials() fails on a double space\n\ninitials("Ada  King") should give "AK".',
        "phrases",
        fault='name.split(" ")',
        fix="name.split()",
        test='def test_double_space():\n    assert phrases.initials("Ada  King") == "AK"',
    ),
    Bug(
        'sentence("ask NASA") gives "Ask nasa"\n\nIt should keep other capitals: "Ask NASA".',
        "phrases",
        fault="text.capitalize()",
        fix="text[:1].upper() + text[1:]",
        test='def test_capitals():\n    assert phrases.sentence("ask NASA") == "Ask NASA"',
    ),
)
BUGS = (_TEENS, _CITIES, _WHOLE_UNITS, _TOO_WIDE, *_PHRASE_BUGS)


def source_of(module: str) -> str:
    return f"wording/{module}.py"


def _tested_change(message: str, module: str, old: str, new: str, test: str) -> DemoCommit:
    return DemoCommit(
        message, [(source_of(module), old, new), (f"tests/test_{module}.py", "", f"\n\n{test}\n")]
    )


def _fixing(bug: Bug) -> DemoCommit:
    return _tested_change(bug.message, bug.module, bug.fault, bug.fix, bug.test)


# The example suite stops here.
EARLY_HISTORY = (
    DemoCommit(
        "Start the library",
        [
            (".gitignore", "", "__pycache__/\n.pytest_cache/\n"),
            ("README.md", "", "# wording\n\nNumbers and words for people to read.\n"),
            ("bakeoff.toml", "", _BAKEOFF_TOML),
            ("pytest.ini", "", _PYTEST_INI),
            ("wording/__init__.py", "", ""),
            ("wording/numbers.py", "", _NUMBERS),
            ("wording/words.py", "", _WORDS),
            ("tests/test_numbers.py", "", _NUMBER_TESTS),
            ("tests/test_words.py", "", _WORD_TESTS),
        ],
    ),
    _fixing(_TEENS),
    DemoCommit("Say how to run the tests", [("README.md", "", "\nRun the tests with `pytest`.\n")]),
    _fixing(_CITIES),
    # It looks like a fix until it is run: its test passes without it.
    _tested_change(
        "Fix the order of the endings in plural()",
        "words",
        '("s", "x", "ch", "sh")',
        '("ch", "s", "sh", "x")',
        'def test_hissing_endings():\n    assert plural("dish") == "dishes"',
    ),
    _fixing(_WHOLE_UNITS),
    _fixing(_TOO_WIDE),
)
HISTORY = (
    *EARLY_HISTORY,
    DemoCommit("Add phrases", [(source_of("phrases"), "", _PHRASES)]),
    DemoCommit(
        "Make room for tests of phrases",
        [("tests/test_phrases.py", "", "from wording import phrases\n")],
    ),
    *map(_fixing, _PHRASE_BUGS),
)
