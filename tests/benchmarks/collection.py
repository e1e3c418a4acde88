"""Collecting 15,000 trials, against its target. Run: python -m tests.benchmarks.collection"""

import json
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.growth import write_run
from tests.benchmarks.histories import generate
from tests.benchmarks.measuring import cost_of_command

TASKS, AGENTS, TRIALS, TEST_IDS = 1000, 5, 3, 100
MAX_SECONDS, MAX_MEGABYTES = 10, 150
CONFTEST = "import pytest\n@pytest.fixture(autouse=True)\ndef each(bakeoff_trial): pass\n"


def measure(folder):
    run = write_run(folder, generate(folder / "repo", 1), TASKS, TEST_IDS)
    agents = [{"name": f"agent{number}", "preset": "gold"} for number in range(AGENTS)]
    (folder / "agents.json").write_text(json.dumps(agents))
    (folder / "conftest.py").write_text(CONFTEST)
    command = [*run, f"--bakeoff-trials={TRIALS}", "--collect-only", "-q", "-m", "bakeoff"]
    return cost_of_command(command, cwd=folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        cost = measure(Path(temporary))
    print(
        f"{TASKS * AGENTS * TRIALS:,} trials collected in {cost.processor:.1f} s of CPU "
        f"and {cost.megabytes:.0f} MB"
    )
    met = cost.processor < MAX_SECONDS and cost.megabytes < MAX_MEGABYTES
    sys.exit(0 if met else f"A target is missed: {MAX_SECONDS} s and {MAX_MEGABYTES} MB.")
