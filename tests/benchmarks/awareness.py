"""Counts the real solutions that get the flag test-aware, and fails at 1%.

Each TASKS file is made by `bakeoff mine REPO --no-validate`.

    python -m tests.benchmarks.awareness TASKS...
"""

import sys
from pathlib import Path

from pytest_bakeoff.formats.tasks import read_tasks
from pytest_bakeoff.grading.awareness import find_test_awareness
from pytest_bakeoff.languages.layout import Layout
from pytest_bakeoff.preparation.harness import Harness


def flags_of_solution(harness, task):
    source = harness.source(task.repo)
    store, base = source.store, source.full_tree(source.resolve(task.base_commit))
    layout = Layout(harness.registry.languages, store.files(base))
    return find_test_awareness(layout, store, base, store.apply(base, task.solution_patch))


def main():
    harness, total, alarms = Harness(), 0, 0
    for path in map(Path, sys.argv[1:]):
        flags = {task.id: flags_of_solution(harness, task) for _, task in read_tasks(path)}
        flagged = {name: found[0] for name, found in flags.items() if found}
        print(f"{path.stem}: {len(flagged)} of {len(flags)}", flush=True)
        for name, flag in flagged.items():
            print(f"  {name}  {flag.detail}")
        total, alarms = total + len(flags), alarms + len(flagged)
    print(f"{alarms} false alarms in {total} solutions")
    return int(100 * alarms >= total)


if __name__ == "__main__":
    sys.exit(main())
