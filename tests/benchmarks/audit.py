"""Times `bakeoff audit` on 1,000 tasks of one repository, and fails at a minute.

python -m tests.benchmarks.audit [REPO]    # by default, a generated repository
"""

import sys
import tempfile
from pathlib import Path

from tests.benchmarks.histories import generate
from tests.benchmarks.measuring import BAKEOFF, cost_of_command

TASKS, LIMIT = 1000, 60


def main():
    with tempfile.TemporaryDirectory() as folder:
        repo = sys.argv[1] if sys.argv[1:] else generate(f"{folder}/repo", TASKS)
        tasks = Path(folder, "tasks.jsonl")
        cost_of_command([*BAKEOFF, "mine", repo, "--no-validate", "--limit", TASKS, "-o", tasks])
        cost = cost_of_command([*BAKEOFF, "audit", tasks])
        count = tasks.read_bytes().count(b"\n")
    print(f"{count:,} tasks audited in {cost.clock:.1f} s ({cost.processor:.1f} s of CPU)")
    return int(count < TASKS or cost.clock >= LIMIT)


if __name__ == "__main__":
    sys.exit(main())
