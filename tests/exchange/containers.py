"""Runs exported scripts in a folder, in place of a container."""

import json
import os
import subprocess
from pathlib import Path


def rows_of(dataset):
    return [json.loads(line) for line in dataset.read_text("ascii").splitlines()]


class Container:
    """Holds the checkout of a build context. ``venv`` replaces the image's environment."""

    def __init__(self, context, folder, venv=None):
        self.folder, self.testbed = folder, folder / "testbed"
        self.testbed.mkdir(parents=True)
        self.variables = {
            "PATH": os.environ["PATH"],
            "TESTBED": str(self.testbed),
            "BAKEOFF_CONTEXT": str(context),
            "BAKEOFF_VENV": str(venv or folder / "venv"),
            "BAKEOFF_LOGS": str(folder / "logs"),
        }
        self.run("tar", "-xf", context / "repo.tar").check_returncode()

    def run(self, *argv, stdin=b""):
        return subprocess.run(
            argv,
            cwd=self.testbed,
            env=self.variables,
            input=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )

    def apply(self, patch):
        self.run("git", "apply", stdin=patch.encode()).check_returncode()

    def reward(self, task_folder):
        """Harbor's reward, or None if the script wrote none."""
        self.output = self.run(task_folder / "tests/test.sh").stdout.decode()
        reward = Path(self.variables["BAKEOFF_LOGS"], "reward.txt")
        return int(reward.read_text()) if reward.exists() else None

    def evaluate(self, script):
        (self.folder / "eval.sh").write_text(script)
        self.output = self.run("bash", self.folder / "eval.sh").stdout.decode()
        return self.output

    def resolves(self, row):
        """SWE-bench's verdict, or None if the script reported no results."""
        _, started, rest = self.evaluate(row["eval_script"]).partition(">>>>> Start Test Output")
        lines = set(rest.partition(">>>>> End Test Output")[0].split("\n"))
        wanted = json.loads(row["FAIL_TO_PASS"]) + json.loads(row["PASS_TO_PASS"])
        return all(f"PASSED {test}" in lines for test in wanted) if started else None
