import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.store.rows import rows, write_rows

EXAMPLES = Path(__file__).parents[2] / "docs/examples"


@pytest.mark.parametrize("name", ["github-actions.yml", "gitlab-ci.yml"])
def test_the_gate_always_runs_and_fails_without_its_baseline(name, tmp_path):
    text = (EXAMPLES / name).read_text()
    # The command is a whole step, with no condition around it.
    (command,) = re.findall(r"(?m)^ +- (?:run: )?(bakeoff drift .*)\n(?! +if:)", text)
    for folder in ("out", "bench"):
        (tmp_path / folder).mkdir()
    write_rows(tmp_path / "out/shard-1.jsonl", rows("P P P"))
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}

    def gate():
        return subprocess.run(["sh", "-c", command], cwd=tmp_path, env=env, check=False).returncode

    assert gate() == 2
    write_rows(tmp_path / "bench/baseline.jsonl", rows("P P P", label="v0"))
    assert gate() == 0


@pytest.mark.parametrize(
    ("name", "limit"),
    [("github-actions.yml", r"timeout-minutes: (\d+)"), ("gitlab-ci.yml", r"(?i)timeout: (\d+)m")],
)
def test_the_trials_stop_in_time_for_their_results_to_be_uploaded(name, limit):
    job, trials = map(int, re.findall(limit, (EXAMPLES / name).read_text()))
    assert 60 < trials <= job - 15
