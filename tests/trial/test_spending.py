import base64

import pytest

from pytest_bakeoff.errors import InputError
from pytest_bakeoff.formats.records import to_json
from tests.repositories import FIX_COMMAND
from tests.trials import SingleTaskRun

RATE_LIMITED = "echo 'API Error: 429 rate_limit_error' >&2; exit 1"
PAID = {"usage": {"cost_usd": "cost"}, "retry_wait": 0}
KEY = "dummy/key-0123456789"


def costs(dollars):
    return f"""echo '{{"cost": {dollars}}}'"""


@pytest.mark.parametrize(
    ("first", "total", "basis"), [(costs(1), 3, "reported"), ("true", 2, "lower-bound")]
)
def test_a_rate_limit_is_retried_on_a_fresh_checkout_and_both_attempts_are_billed(
    calculator, tmp_path, first, total, basis
):
    command = (
        f"if mkdir {tmp_path}/tried; then {first}; touch half-done; {RATE_LIMITED}; fi;"
        f"{costs(2)}; {FIX_COMMAND}"
    )
    with SingleTaskRun(calculator, tmp_path, sandbox="none") as task_run:
        finished = task_run.run_trial(command, **PAID)
    result = finished.result
    assert (result.outcome, result.attempts) == ("resolved", 2)
    assert (result.cost_usd, result.cost_basis) == (total, basis)
    assert "half-done" not in finished.artifacts["patch.diff"]


def test_a_rate_limit_that_lasts_is_an_error_and_still_costs(task_run):
    result = task_run.result(f"{costs(1)}; {RATE_LIMITED}", retries=2, **PAID)
    assert (result.outcome, result.fault, result.cost_usd) == ("error", "agent", 3)


def test_a_refused_key_is_not_retried(task_run):
    result = task_run.result("echo 'API Error: 401 invalid x-api-key' >&2; exit 1", **PAID)
    assert (result.outcome, result.attempts) == ("error", 1)


@pytest.mark.parametrize(
    ("leak", "in_patch"),
    [
        ('echo "$KEY"; echo "$KEY" | base64 >&2', False),
        ("echo \"raise ValueError('$KEY')\" >> calc.py", True),
        ('touch "tests/$(echo "$KEY" | tr / -)"; echo "$KEY" > notes', True),
        (r'printf "\0%s" "$KEY" > blob', True),
    ],
)
def test_a_secret_is_redacted_from_all_that_is_kept(task_run, leak, in_patch):
    keys = {"KEY": KEY, "OTHER": KEY.replace("/", "-")}
    finished = task_run.run_trial(f"{FIX_COMMAND}; {leak}", env=keys)
    kept = to_json(finished.result) + "".join(finished.artifacts.values())
    for spelling in ("key-0123456789", base64.b64encode(KEY.encode()).decode()[:20], "GIT binary"):
        assert spelling not in kept
    assert "[redacted]" in kept
    assert finished.result.outcome == ("unresolved" if "raise" in leak else "resolved")
    assert finished.result.regradable is not in_patch
    assert any(flag.startswith("secret-in-patch") for flag in finished.result.flags) is in_patch


def test_a_key_in_the_command_is_a_secret_and_a_plain_word_is_not(task_run):
    command = f"set -x; : --api-key {KEY} -H 'x-api-key: {KEY}2' --key layout; echo $STAGE > stage"
    finished = task_run.run_trial(command, env={"API_KEY": "short", "STAGE": "production"})
    config = finished.result.agent_config
    assert config["command"] == command.replace(f"{KEY}2", KEY).replace(KEY, "[redacted]")
    assert config["env"] == {"API_KEY": "[redacted]", "STAGE": "production"}
    assert KEY not in finished.artifacts["output.txt"]
    assert "+production" in finished.artifacts["patch.diff"]


def test_files_are_laid_in_first_and_are_no_part_of_the_patch(task_run):
    variant = task_run.folder / "terse.md"
    variant.write_text("Be terse.\n")
    files = {"docs/AGENTS.md": "terse.md", ".gitignore": "terse.md"}
    command = f"git status --short; cat docs/AGENTS.md; echo more >> docs/AGENTS.md; {FIX_COMMAND}"
    terse = task_run.run_trial(command, files=files)
    assert (terse.result.outcome, terse.artifacts["output.txt"]) == ("resolved", "Be terse.\n")
    assert terse.artifacts["patch.diff"].count("diff --git") == 1
    variant.write_text("Be thorough.\n")
    assert task_run.result(command, files=files).agent_digest != terse.result.agent_digest


@pytest.mark.parametrize(
    "files", [{"../x": "agents.json"}, {".git/x": "agents.json"}, {"a": "absent"}]
)
def test_files_that_cannot_be_laid_in_are_refused(task_run, files):
    with pytest.raises(InputError, match="'files' names"):
        task_run.run_trial("true", files=files)


def test_a_new_key_or_pace_leaves_an_agent_the_same(task_run):
    def digest(**agent):
        return task_run.result("true", **agent).agent_digest

    same = digest(env={"API_KEY": "one"}), digest(env={"API_KEY": "two"}, max_parallel=2)
    assert same[0] == same[1] != digest(env={"API_KEY": "one"}, model="other")
