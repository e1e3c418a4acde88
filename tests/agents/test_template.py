import subprocess

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from pytest_bakeoff.agents.template import fill, placeholders


def run(command, prompt):
    script = fill(command, {"prompt": prompt}).encode()
    return subprocess.run(
        ["/bin/sh"], input=script, capture_output=True, check=True
    ).stdout.decode()


@pytest.mark.parametrize(
    "command",
    [
        "printf %s -{prompt}-",
        """sh -ec 'printf %s "-{prompt}-"'""",
        """/bin/sh -c "printf %s '-{prompt}-'" name""",
        "printf %s '-{prompt}-'",
        'printf %s "-{prompt}-"',
        """: "it's" \\' # don't\nprintf %s -{prompt}-""",
        """printf %s "$(printf %s '-{prompt}')"-""",
        'printf %s "`printf %s -{prompt}`"-',
        "x=$(cat <<END\n-{prompt}-\nEND\n); cat <<'END' >/dev/null\nit's\nEND\nprintf %s \"$x\"",
    ],
)
@given(text=st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0")))
@example(text="""'"$(exit 1)` {repo} $HOME \\ * ;\n\nEND\n""")
def test_any_text_arrives_unchanged_under_any_quoting(command, text):
    assert run(command, text + ".") == f"-{text}.-"


def test_a_text_that_fits_in_no_argument_reaches_the_shells_own_commands():
    assert run("printf %s {prompt}", "long " * 100_000) == "long " * 100_000


def test_other_braces_are_left_alone():
    command = """model=m; echo '{"a": {b}}' ${model} | awk '{print}'"""
    assert placeholders(command) == set()
    assert run(command, "") == '{"a": {b}} m\n'


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("echo '{prompt}", "unclosed '"),
        ('sh -c "$X {prompt}"', "single quotes"),
        ("cat <<'E'\n{prompt}\nE", "here-document"),
    ],
)
def test_a_command_that_cannot_be_filled_is_refused(command, message):
    with pytest.raises(ValueError, match=message):
        placeholders(command)
