import shlex
import sys

import pytest

from tests.plugin.conftest import NOOP, priced_agent
from tests.repositories import FIX_COMMAND

pytestmark = pytest.mark.usefixtures("quick_project")


def test_a_pilot_forecasts_the_run_and_its_command_pays_only_for_the_rest(project):
    project.tasks(*({"id": name} for name in "abcd"))
    project.agents(priced_agent("paid", 2, FIX_COMMAND))
    pilot = project.run("--bakeoff-sample", "3", "--bakeoff-sandbox=none", "-n", "1")
    assert pilot.ret == 0
    text = " ".join(pilot.stdout.str().split())
    assert "Cost: about $8.00. Spent: $6.00. Left to pay: about $2.00." in text
    assert "A pilot, on 3 of 4 tasks." in text
    assert not any(word in text for word in ("Missing", "incomplete", "For the rest"))
    rows = project.results()
    assert [row["sample"] for row in rows] == ["3/4"] * 3
    assert all(row["trial_seconds"] > row["agent_seconds"] for row in rows)

    command = pilot.outlines[pilot.outlines.index("To run the other 1 trial:") + 1]
    rest = project.pytester.runpytest_subprocess(*shlex.split(command)[1:], "-n", "0")
    assert rest.ret == 0
    assert sorted(row["task"] for row in project.results()) == list("abcd")
    assert "A pilot" not in rest.stdout.str()


def test_shards_share_the_sample_which_is_drawn_from_what_k_selects(project):
    project.tasks(*({"id": f"{kind}{number}"} for kind in ("old", "new") for number in range(8)))
    project.agents(NOOP)

    def listed(*more):
        run = project.pytester.runpytest_inprocess(*project.arguments("--co", "-q", *more))
        return {line for line in run.outlines if "::" in line}

    pilot = ("--bakeoff-sample=5", "-k", "new")
    sample = listed(*pilot)
    assert len(sample) == 5
    assert all("::new" in name for name in sample)
    assert listed(*pilot, "--bakeoff-shard=1/2") == sample & listed("--bakeoff-shard=1/2")


def test_the_command_to_continue_is_in_the_users_words_and_overrides_the_ini_file(project):
    project.tasks({"id": "a"}, {"id": "b"})
    project.agents(NOOP)
    project.pytester.makeini("[pytest]\nbakeoff_sample = 1")
    run = project.pytester.run(
        *(sys.executable, "-m", "pytest_bakeoff", "run", "tasks.jsonl", "--label", "my run")
    )
    assert "  bakeoff run tasks.jsonl --sample=all --resume '--label=my run'" in run.outlines
