"""Rebuild wording.bundle from the demo's early history, and mine and audit tasks.jsonl.

usage: python example_suite/regenerate.py [FOLDER]
"""

import sys
import tempfile
from pathlib import Path

from pytest_bakeoff.audit.auditor import Auditor
from pytest_bakeoff.cli import main
from pytest_bakeoff.demo.history import EARLY_HISTORY
from pytest_bakeoff.demo.repository import make_repository
from pytest_bakeoff.formats.tasks import read_tasks, write_tasks
from pytest_bakeoff.preparation.harness import Harness


def regenerate(folder):
    bundle = folder / "wording.bundle"
    with tempfile.TemporaryDirectory() as temporary:
        repository = make_repository(Path(temporary, "wording"), EARLY_HISTORY)
        repository.git("-c", "pack.threads=1", "bundle", "create", str(bundle), "HEAD", "main")
        # From the folder, since a bundle's bakeoff.toml is not read.
        mined = Path(temporary, "tasks.jsonl")
        if code := main(["mine", str(repository.git_dir.parent), "-o", str(mined)]):
            sys.exit(code)
        tasks = [task for _, task in read_tasks(mined)]
    auditor = Auditor(Harness())
    for task in tasks:
        task.repo = str(bundle)
        task.audit = auditor.audit(task)
        # These differ from machine to machine.
        task.validation.seconds = task.validation.sandbox = None
        task.validation.suite_seconds = task.validation.longest_silence = 0
    write_tasks(folder / "tasks.jsonl", tasks)


if __name__ == "__main__":
    regenerate(Path(sys.argv[1] if sys.argv[1:] else Path(__file__).parent).resolve())
