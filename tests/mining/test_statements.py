import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_bakeoff.languages.builtin import bakeoff_languages
from pytest_bakeoff.languages.language import Languages
from pytest_bakeoff.statements.extraction import from_messages
from pytest_bakeoff.statements.fix_descriptions import FixCode
from pytest_bakeoff.workspace.patches import file_changes

LANGUAGES = Languages(bakeoff_languages())
PATCH = """\
diff --git a/calc.py b/calc.py
--- a/calc.py
+++ b/calc.py
@@ -1,2 +1,3 @@
-    return a - b
+    total = sum_of(a, b)
+    return a + b
"""
SYMPTOM = "add(2, 3) gives -1 when it should give 5."


def write_statement(message, branch):
    return from_messages(
        message,
        branch,
        FixCode(file_changes(PATCH), "\n".join([message, *(branch or ())]), LANGUAGES),
    )


def statement(message, branch=None):
    written = write_statement(message, branch)
    return written and written.text


@pytest.mark.parametrize(
    "subject",
    [
        "Fix wrong sums (#12)",
        "Fix wrong sums, closes #12",
        "Fix wrong sums (fixes owner/name#12 and GH-13)",
        "Issue 12: Fix wrong sums",
        "[CALC-12] Fix wrong sums",
        "Fix wrong sums introduced in 1a2b3c4d",
        "Fix wrong sums by swapping the operator",
        "Fix wrong sums: use the other operator",
        "Use the other operator to fix wrong sums",
        "fix: Fix wrong sums",
    ],
)
def test_a_subject_loses_its_references_and_the_method_of_the_fix(subject):
    assert statement(subject) == "Fix wrong sums"


@pytest.mark.parametrize(
    "remedy",
    [
        "Use the other operator.",
        "The fix is to swap the operator.",
        "Fixed by swapping the operator.",
        "This commit swaps the operator.",
        "It should have been `a + b`.",
        "The line is return a + b now.",
        "\n\n    return a + b",
        "\n\n```python\n\ntotal = sum_of(a, b)\n```",
        "\n\n```diff\n-minus\n+plus\n```",
        "\n\n## Solution\n\nThe operator was the wrong one.",
        "\n\nReplace it with this:\n\n    operator.add",
        "\n\n* Swap the operator\n* Fix typo",
        "\n\n* test(calc): cover the sums of negative numbers and of zeros too",
        "Closes #12.",
        "See https://github.com/owner/name/issues/12#issuecomment-3.",
        "\n\nSigned-off-by: A <a@example.com>\nCo-authored-by: B <b@example.com>\nChange-Id: I12",
        "\n\n(cherry picked from commit 1a2b3c4d5e)",
        "\n\n# Conflicts:\n#\tcalc.py",
    ],
)
def test_a_body_keeps_the_symptom_and_nothing_else(remedy):
    assert statement(f"Fix add\n\n{SYMPTOM} {remedy}") == f"Fix add\n\n{SYMPTOM}"


@pytest.mark.parametrize(
    "body",
    [
        "It does `a - b`, and `sum_of` is missing.",
        "The crash is caused by passing None.",
        "UTF-8 input with the colour `#123456` or the key 'abc1234' is refused.",
        "It prints TRIM(... FROM x) where a name is expected. Nothing else... is wrong.",
        "It fails for [] and for () since 1.2.",
        "Check the input and raise ValueError when it is empty.",
        ">>> add(2, 3)\n-1",
        '```\nTraceback (most recent call last):\n\n  File "calc.py"\n```',
    ],
)
def test_what_describes_the_problem_is_left_as_written(body):
    assert statement(f"Fix add\n\n{body}") == f"Fix add\n\n{body}"


def test_a_subject_that_names_the_edit_is_replaced_by_a_symptom():
    assert statement(f"Swap the operator\n\n{SYMPTOM}") == SYMPTOM
    assert statement("Swap the operator") == "Swap the operator"
    assert "a + b" not in statement("Make add do `a + b`")


@pytest.mark.parametrize(
    "message",
    [
        "Merge pull request #1 from someone/topic\n\nFix add",
        "Merge branch 'topic' into 'main'\n\nFix add\n\nSee merge request group/name!1",
        "Merged in topic (pull request #1)\n\nFix add",
        "Merged PR 1: Fix add",
        "Fix add (#1)",
    ],
)
def test_a_merge_is_described_by_its_title_and_its_branch(message):
    branch = [f"First try\n\n{SYMPTOM}", "Update the changelog\n\nIt lacked an entry."]

    assert write_statement(message, branch)[:2] == (f"Fix add\n\n{SYMPTOM}", "pull-request")


@pytest.mark.parametrize(
    "message", ["", "...", "Fixes #12", "Merge branch 'topic'", "Merge from develop (#12)"]
)
def test_a_message_without_words_gives_no_statement(message):
    assert statement(message, []) is None


def test_control_characters_never_reach_a_prompt():
    assert statement("Fix \x1b[31madd\x1b[0m for a\0") == "Fix add for a\\x00"


@given(st.lists(st.sampled_from([*"\n\n `#:.-*(1", "```", "    ", "Fix", "Merge", "return a + b"])))
def test_no_message_lets_the_fix_through(pieces):
    message = "".join(pieces)

    assert "return a + b" not in f"{statement(message)}\0{statement(message, [message])}"
