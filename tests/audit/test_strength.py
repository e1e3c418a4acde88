import ast

import pytest

from pytest_bakeoff.audit.mutations import MAX_MUTANTS, ChangedFile, mutants
from pytest_bakeoff.audit.strength import strength_findings
from pytest_bakeoff.languages.builtin import bakeoff_languages
from pytest_bakeoff.languages.language import Languages
from pytest_bakeoff.preparation.harness import Harness
from tests.repositories import make_fix


def versions(path, before, after):
    syntax = Languages(bakeoff_languages()).syntax_of(path)
    return [mutant.text for mutant in mutants([ChangedFile(path, before, after, syntax)])]


def test_it_shows_the_wrong_patch_that_the_tests_let_through(repo):
    before = "def adult(age):\n    return None\n"
    after = 'def adult(age: int) -> bool:\n    """Of age."""\n    return age >= LIMIT\n'
    test = "from ages import *\n\n\ndef test_adult():\n    assert adult(30)\n"
    fix = make_fix(
        repo,
        {"ages.py": "LIMIT = 18\n" + before},
        {"ages.py": "LIMIT = 18\n" + after, "CHANGES.md": "Fixed.\n"},
        {"tests/test_ages.py": test},
        fail_to_pass=["tests/test_ages.py::test_adult"],
    )
    (finding,) = strength_findings(fix.task(), Harness())
    assert finding.kind == "strength"
    assert "`>=` becomes `>` in ages.py" in finding.evidence
    assert finding.evidence.endswith("-    return age >= LIMIT\n+    return age > LIMIT")


def test_a_task_without_listed_tests_is_not_called_strong(calculator):
    (finding,) = strength_findings(calculator.task(fail_to_pass=[]), Harness())
    assert "bakeoff validate" in finding.evidence


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("a.py", "x = 1\n", "# 1 < 2 and True\nx = 1\n"),
        ("a.py", "def f():\n    g()\n", 'def f():\n    """1 == 2\n    x = 1\n    """\n    g()\n'),
        ("a.py", "def f(a): ...\n", "import t\ndef f(a: t.L[True]) -> t.L[1]: ...\n"),
        ("a.py", "x = f(1, 'a')\n", 'x: int = f(\n    1,\n    "a",\n)\n'),
        ("a.py", "", "if TYPE_CHECKING:\n    N = 1\n__all__ = ['a']\n"),
        ("a.js", "f(1, 'a')\n", '/* a === 1 */\nf(\n  1,\n  "a",\n); // true\n'),
        ("a.ts", "function f(a) {}\n", "function f<T>(a?: Map<T, 1> | false): true {}\n"),
        ("a.ts", "", "type A =\n  | 1\n  | true;\nexport interface B {\n  f(): false;\n}\n"),
    ],
)
def test_what_cannot_matter_is_neither_left_out_nor_mutated(path, before, after):
    rest = "\nkeep()\nkeep()\nuse({})\n"
    assert versions(path, before + rest.format("a"), after + rest.format("b")) == [
        after + rest.format("b").replace("use(b)", "pass" if path.endswith(".py") else ";")
    ]


def test_each_part_is_left_out_in_turn():
    texts = versions("a.py", "a = x\nb = x\nc = x\n", "a = y\nb = x\nc = y\n")
    assert set(texts[:2]) == {"a = x\nb = x\nc = y\n", "a = y\nb = x\nc = x\n"}


def test_scripts_are_mutated_outside_their_literals():
    after = "if (a === 1 && !b) {\n  f('x < 2', /y + 3/);\n}\n"
    slips = {"===": "!==", "1": "2", "&&": "||", "!": "", "f('x < 2', /y + 3/);": ";"}
    assert sorted(versions("a.js", "", after)) == sorted(
        after.replace(old, new) for old, new in slips.items()
    )


def test_wrong_versions_are_few_and_always_the_same_and_parse():
    after = "".join(f"for x in range({n}):\n    f(\n        y(x < {n})\n    )\n" for n in range(30))
    texts = versions("a.py", "", after)
    assert len(set(texts)) == MAX_MUTANTS
    assert texts == versions("a.py", "", after)
    assert all(ast.parse(text).body for text in texts)
