"""The commands that the README and the docs show are run as they are written."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from tests.repositories import FIXED, NEW_TESTS, WITHOUT_PLUGINS_TOML, make_calculator

ROOT = Path(__file__).parent.parent
TUTORIAL = ROOT / "docs/tutorial.md"  # Tested with the demo.
EXAMPLE_ID = "2026-03-14-1a2b3c4d"
# These need a dataset, a second machine, an installed agent or a pinned environment, or take
# long. Each has its own tests, and test_docs.py checks their arguments.
ELSEWHERE = re.compile(r"bakeoff (demo|export|import|init|reproduce)|imported|ssh=|tinker|harness")
RESULTS = ("main", "branch", "baseline", "results", "out/1")
QUICK_START = {
    "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    "PYTEST_PLUGINS": "xdist.plugin,pytest_bakeoff.plugin",
    "PYTEST_XDIST_AUTO_NUM_WORKERS": "0",
}
LATER_FIX = {
    "calc.py": FIXED.replace("a + b", "a + (b or 0)"),
    "tests/test_calc.py": NEW_TESTS + "\n\ndef test_none():\n    assert calc.add(2, None) == 2\n",
}
# Writer, judge and solver in one. Only the first two are shown the solution.
MODEL = """if [ -f SOLUTION.diff ]; then
    echo 'Sums are wrong: add(2, 3) gives -1, not 5, and add(2, None) raises TypeError.' \\
        'It should give 2.' > STATEMENT.md
    echo '{"leak": null, "unfair": null}' > VERDICT.json
else
    sed -i.bak 's/a - b/a if b is None else b + a/' calc.py && rm calc.py.bak
fi
echo '{"cost": 0.1}'
"""


def blocks_in(page):
    return re.findall(r"(?ms)^```(\w*)\n(.*?)^```", page.read_text("utf-8"))


def commands_in(page):
    text = "".join(block for language, block in blocks_in(page) if language in ("", "sh"))
    lines = re.findall(r"(?m)^(?:printf .*\| )?(?:bakeoff|pytest) .*", text)
    return [line for line in lines if not ELSEWHERE.search(line)]


def run(command, folder):
    variables = {name: value for name, value in os.environ.items() if "PYTEST" not in name}
    variables["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{variables['PATH']}"
    variables |= QUICK_START | {"GITHUB_STEP_SUMMARY": "summary.md"}
    done = subprocess.run(
        command, shell=True, cwd=folder, env=variables, input="", capture_output=True, text=True
    )
    assert done.returncode == 0, f"$ {command}\n{done.stdout}{done.stderr}"
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def after_readme(tmp_path_factory):
    """A repository in which the README has been followed."""
    fix = make_calculator(tmp_path_factory.mktemp("examples") / "project")
    fix.repo.git("commit", "--amend", "-qm", "add(2, 3) gives -1, where 5 is expected")
    fix.repo.commit("add(2, None) raises TypeError, where 2 is expected", LATER_FIX)
    model = {"name": "claude", "command": MODEL, "usage": {"cost_usd": "cost"}}
    idle = {"name": "mine", "command": """echo '{"cost": 0}'"""}
    agents = [{"name": "gold", "preset": "gold"}, model, model | idle]
    fix.repo.write({"agents.json": json.dumps(agents), "bakeoff.toml": WITHOUT_PLUGINS_TOML})
    for command in commands_in(ROOT / "README.md"):
        run(command, fix.repo.path)
        if "label v1" in command:  # "Run them again as v2."
            run(command.replace("v1", "v2") + " --bakeoff-results v2.jsonl", fix.repo.path)
    return fix.repo.path


def test_the_readme_leads_from_a_repository_to_a_comparison(after_readme):
    rows = map(json.loads, (after_readme / "v2.jsonl").read_text().splitlines())
    assert Counter((row["agent"], row["outcome"]) for row in rows) == {
        ("gold", "resolved"): 3,
        ("claude", "resolved"): 3,
        ("mine", "unresolved"): 3,
    }


def test_the_commands_of_every_page_succeed(after_readme, tmp_path):
    task_id = json.loads((after_readme / "tasks.jsonl").read_text())["id"]
    for page in sorted(set((ROOT / "docs").glob("*.md")) - {TUTORIAL}):
        folder = shutil.copytree(after_readme, tmp_path / page.stem)
        (folder / "out").mkdir()
        for name in RESULTS:
            shutil.copy(folder / "v2.jsonl", folder / f"{name}.jsonl")
        shutil.copy(folder / ".bakeoff/bakeoff.db", folder)
        (folder / "issues.json").write_text('[{"number": 1, "title": "Sums", "body": "Wrong."}]')
        (folder / "pulls.json").write_text('[{"number": 2, "title": "Add", "body": "Fixes #1."}]')
        for command in commands_in(page):
            run(command.replace(EXAMPLE_ID, task_id), folder)
