"""Runs on a real file system of a few megabytes, which exists only in a private namespace."""

import json
import os
import shlex
import subprocess
import sys

import pytest

from tests.plugin.conftest import priced_agent
from tests.programs import require_program, skip_unless
from tests.repositories import FIX_COMMAND, WITHOUT_PLUGINS_TOML

RESUME = "--bakeoff-resume"

pytestmark = pytest.mark.usefixtures("quick_project")


class SmallDisk:
    """A tmpfs. Only the commands that ``run`` starts can see it."""

    def __init__(self, path, holder, project):
        self.path, self.project = path, project
        self.fill = f"cat /dev/zero > {path}/filler 2> /dev/null"
        self.free = f"rm {path}/filler"
        self._enter = ["nsenter", f"--target={holder.pid}", "-U", "-m", "--preserve-credentials"]

    def run(self, command):
        command = f"cd {self.project.path} && {command}"
        return subprocess.run(
            [*self._enter, "sh", "-c", command],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=120,
        )

    def pytest(self, *more):
        arguments = self.project.arguments("--bakeoff-sandbox=none", *more)
        return self.run(shlex.join([sys.executable, "-m", "pytest", *arguments]))

    def is_blamed_in(self, run):
        words = " ".join(run.stdout.split())
        return run.returncode and f"disk at {self.path}," in words and "Traceback" not in words

    def once(self, command):
        return f"if mkdir {self.project.path}/once 2> /dev/null; then {command}; fi"


@pytest.fixture
def disk(project, tmp_path_factory):
    require_program("nsenter")
    path = tmp_path_factory.mktemp("d").resolve()
    mount = f"mount -t tmpfs -o size=24m small {path} && echo mounted && read line"
    with subprocess.Popen(
        [require_program("unshare"), "-rm", "sh", "-c", mount],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as holder:
        skip_unless(holder.stdout.readline(), "no tmpfs can be mounted in a user namespace")
        yield SmallDisk(path, holder, project)


@pytest.fixture
def cache_disk(disk, monkeypatch):
    monkeypatch.setenv("BAKEOFF_CACHE", str(disk.path / "cache"))
    return disk


def spent(project):
    return sum(row["cost_usd"] or 0 for row in project.results())


@pytest.mark.parametrize("briefly", [False, True])
def test_a_patch_that_a_full_disk_cut_short_is_made_again(project, cache_disk, briefly):
    disk = cache_disk
    ending = f"sleep 0.5; {disk.free}; exit" if briefly else "exit"
    cut_short = disk.once(f"echo half > notes; {disk.fill}; {FIX_COMMAND}; {ending}")
    project.agents(priced_agent("a", 1, f"{cut_short}; {FIX_COMMAND}"))
    assert disk.is_blamed_in(disk.pytest("--bakeoff-trials=2"))
    assert project.outcomes() == [("a", 1, "error")]
    disk.run(disk.free)
    assert disk.pytest(RESUME).returncode == 0
    assert (project.results()[-1]["outcome"], spent(project)) == ("resolved", 2)


@pytest.mark.parametrize("when", ["after the fix", "during grading"])
def test_a_whole_patch_outlasts_a_full_cache(project, cache_disk, when):
    disk = cache_disk
    fill = disk.once(f"{disk.fill}; exit 1")
    if when == "during grading":
        check = f"if grep -q 'b + a' calc.py; then {fill}; fi; ! grep -q 'a - b' calc.py"
        project.tasks({"repro_command": check})
        fill = "true"
    project.agents(priced_agent("a", 1, f"{FIX_COMMAND}; {fill}"))
    assert disk.is_blamed_in(disk.pytest())
    assert project.outcomes() == [("a", 1, "error")]
    disk.run(disk.free)
    assert disk.pytest(RESUME).returncode == 0
    assert (project.results()[-1]["outcome"], spent(project)) == ("resolved", 1)


@pytest.mark.parametrize("names", [["db"], ["results"], ["db", "results"]], ids="+".join)
def test_a_trial_is_paid_for_once_when_the_results_disk_fills(project, disk, names):
    options = [f"--bakeoff-{name}={disk.path}/{name}" for name in names]
    starts = project.path / "starts"
    work = f"echo x >> {starts}; {FIX_COMMAND}; seq 9999; {disk.once(disk.fill)}"
    project.agents(priced_agent("a", 1, work))
    assert disk.is_blamed_in(disk.pytest(*options))
    disk.run(disk.free)
    assert disk.pytest(*options, RESUME).returncode == 0
    results = f"{disk.path}/results" if "results" in names else "out.jsonl"
    row = json.loads(disk.run(f"cat {results}").stdout)
    assert (row["outcome"], row["cost_usd"], starts.read_text()) == ("resolved", 1, "x\n")
    assert "b + a" in disk.run(f"cat {row['artifacts']}/patch.diff").stdout


def test_an_agent_that_fills_the_disk_and_empties_it_gets_no_error(project, cache_disk):
    project.agents(priced_agent("a", 1, "cat /dev/zero > big; sleep 0.3; rm big; exit 1"))
    cache_disk.pytest()
    assert project.outcomes() == [("a", 1, "unresolved")]


def test_a_control_run_on_a_full_disk_does_not_blame_the_task(project, cache_disk):
    project.tasks({"repro_command": f"{cache_disk.fill}; false"})
    assert cache_disk.is_blamed_in(cache_disk.pytest())
    assert [(row["fault"], row["attempts"]) for row in project.results()] == [("harness", 0)]


def test_nothing_starts_on_a_full_cache(project, cache_disk):
    cache_disk.run(cache_disk.fill)
    assert cache_disk.is_blamed_in(cache_disk.pytest())
    assert project.results() == []


def test_a_full_temporary_folder_decides_nothing(project, disk, monkeypatch, sandbox_name):
    monkeypatch.setenv("TMPDIR", str(disk.path))
    hook = f"import os\ndef pytest_bakeoff_result(): os.system({disk.once(disk.fill)!r})"
    project.pytester.makeconftest(hook)
    project.agents(priced_agent("a", 1, FIX_COMMAND))
    options = ("--bakeoff-trials=2", f"--bakeoff-sandbox={sandbox_name}")
    assert disk.is_blamed_in(disk.pytest(*options, "-s"))
    disk.run(disk.free)
    assert disk.pytest(*options, RESUME).returncode == 0
    scored = [row["outcome"] for row in project.results() if row["outcome"] != "error"]
    assert (scored, spent(project)) == (["resolved"] * 2, 2)


def test_validation_on_a_full_disk_marks_no_task_invalid(project, cache_disk):
    project.tasks({"repro_command": f"{cache_disk.fill}; false"})
    before = (project.path / "tasks.jsonl").read_text()
    command = "-m pytest_bakeoff validate tasks.jsonl -o tasks.jsonl --sandbox none"
    assert cache_disk.is_blamed_in(cache_disk.run(f"{sys.executable} {command}"))
    assert (project.path / "tasks.jsonl").read_text() == before


def test_an_installer_that_cleans_up_after_a_full_disk_marks_no_task_invalid(project, cache_disk):
    install = "cat /dev/zero > big || { rm big; exit 1; }"
    project.tasks({"environment": {"kind": "host", "install_command": install}})
    before = (project.path / "tasks.jsonl").read_text()
    command = "-m pytest_bakeoff validate tasks.jsonl -o tasks.jsonl --sandbox none"
    assert cache_disk.is_blamed_in(cache_disk.run(f"{sys.executable} {command}"))
    assert (project.path / "tasks.jsonl").read_text() == before


def test_mining_on_a_full_disk_rejects_nothing(project, cache_disk):
    build = json.dumps(cache_disk.once(f"{cache_disk.fill}; exit 1"))
    settings = f'environment = "host"\nbuild_command = {build}\n{WITHOUT_PLUGINS_TOML}'
    (project.path / "bakeoff.toml").write_text(settings)
    command = f"{sys.executable} -m pytest_bakeoff mine {project.fix.repo.path} -o mined.jsonl"
    command += " --rejected rejected.jsonl --sandbox none"
    assert cache_disk.is_blamed_in(cache_disk.run(command))
    assert os.path.getsize(project.path / "rejected.jsonl") == 0
    cache_disk.run(cache_disk.free)
    assert cache_disk.run(command).returncode == 0
