"""Inputs with which fuzzing once made a parser raise what no caller expects."""

import pytest

from pytest_bakeoff.agents import template
from pytest_bakeoff.workspace.patches import patch_paths


@pytest.mark.parametrize("opener", ["(", "$(", '"$('])
def test_a_command_that_is_nested_too_deeply_is_refused(opener):
    with pytest.raises(ValueError, match="nested too deeply"):
        template.placeholders(opener * 5000)


@pytest.mark.parametrize(
    ("written", "path"),
    [
        (r"docs\Notes", r"docs\Notes"),
        (r"src\util", r"src\util"),
        (r"a\xyz", r"a\xyz"),
        (r"\777é", r"\777é"),
        (r"caf\303\251 \"x\"\t\\n", 'café "x"\t\\n'),
    ],
)
def test_only_gits_own_escapes_are_undone_in_a_quoted_path(written, path):
    assert patch_paths(f'diff --git "a/{written}" "b/{written}"\n') == [path]
