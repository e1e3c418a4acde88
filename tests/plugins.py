"""Runs the product as a user would who has installed plugins."""

import json
import os
import subprocess
import sys


class InstalledPlugins:
    """Makes modules of ``source`` known by their ``bakeoff`` entry points. Works in ``folder``."""

    def __init__(self, folder, source, *modules):
        self.folder = folder
        metadata = folder / "site/plugins-1.dist-info"
        metadata.mkdir(parents=True)
        (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: plugins\nVersion: 1\n")
        points = "".join(f"{module} = {module}\n" for module in modules)
        (metadata / "entry_points.txt").write_text(f"[bakeoff]\n{points}")
        self.variables = {name: value for name, value in os.environ.items() if "PYTEST" not in name}
        self.variables["PYTHONPATH"] = os.pathsep.join([str(metadata.parent), str(source)])

    def bakeoff(self, *arguments):
        done = subprocess.run(
            [sys.executable, "-m", "pytest_bakeoff", *map(str, arguments)],
            cwd=self.folder,
            env=self.variables,
            capture_output=True,
            text=True,
        )
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def rows(self, name):
        return [json.loads(line) for line in (self.folder / name).read_text().splitlines()]

    def run_agents(self, agents, *arguments):
        """Run agents, given by name, on tasks.jsonl. Returns their results by name."""
        entries = [{"name": name, **fields} for name, fields in agents.items()]
        (self.folder / "agents.json").write_text(json.dumps(entries))
        done = self.bakeoff("run", "tasks.jsonl", *arguments)
        assert done.returncode == 0, done.stdout + done.stderr
        return {row["agent"]: row for row in self.rows("results.jsonl")}
