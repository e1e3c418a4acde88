"""A runner, an environment, a sandbox and a detector, as they were written for release 0.1.0."""

import os
import re
import subprocess
import time
from dataclasses import replace

from pytest_bakeoff import hookimpl
from pytest_bakeoff.audit.base import Case, Clue, Detector
from pytest_bakeoff.environments.base import Activation, EnvironmentBuilder, Project
from pytest_bakeoff.environments.host import HostBuilder
from pytest_bakeoff.formats.tasks import EnvironmentSpec
from pytest_bakeoff.runners.base import Bench, Runner, Selection, SuiteRun, file_of
from pytest_bakeoff.runners.pytest_runner import PytestRunner
from pytest_bakeoff.sandbox.base import Finished, Job


class ShellRunner(Runner):
    """Each function test_NAME of a file tests/*.sh is a test. setup.cfg.sh is loaded first."""

    name = "shell"

    def run(self, bench: Bench, selection: Selection) -> SuiteRun:
        found = sorted(f"tests/{path.name}" for path in bench.checkout.glob("tests/*.sh"))
        files = found if selection.files is None else selection.files
        statuses = {}
        for path in set(files).intersection(found).difference(selection.except_files):
            for name in re.findall(r"(?m)^test_\w+", (bench.checkout / path).read_text()):
                statuses[f"{path}::{name}"] = self._status(bench, path, name)
        first = sorted(set(map(file_of, selection.decisive)))
        planted = [self._status(bench, path, "[ 1 = 2 ]") for path in first]
        run = SuiteRun(statuses=statuses, started=True, completed=True, planted=planted[:1])
        run.planted += planted[1:]
        return run

    def _status(self, bench, path, command):
        script = f"! test -f setup.cfg.sh || . ./setup.cfg.sh; . ./{path}; {command}"
        finished = bench.execute(["sh", "-c", script], {})
        return "failed" if finished.exit_code else "passed"

    def steers(self, path):
        return path == "setup.cfg.sh"

    def steering_part(self, path, content):
        return content

    def impostors(self, added):
        return [path for path in added if path == "bin/sh"]


class StrictPytest(PytestRunner):
    name = "strict-pytest"

    def steers(self, path):
        return path == "strict.cfg" or super().steers(path)


class ShellEnvironment:
    def activate(self, checkout, folder):
        return Activation(path=[], readable=[], variables={"GREETING": "hello"})


class ShellBuilder(EnvironmentBuilder):
    name = "shell"

    def detects(self, project: Project):
        return "greet.sh" in project.store.files(project.base_tree)

    def plans(self, project, settings):
        yield EnvironmentSpec(kind=self.name, runner="shell")

    def build(self, spec, project):
        return ShellEnvironment()


class NamedHost(HostBuilder):
    name = "named-host"

    def detects(self, project):
        return False


class PlainSandbox:
    name, strength, confines, gaps = "plain", -1, False, "everything"

    def problem(self):
        return None

    def run(self, job: Job) -> Finished:
        job, started = replace(job, patience=min(job.patience, 600)), time.monotonic()
        done = subprocess.run(
            job.argv,
            cwd=job.cwd,
            env=job.variables,
            input=job.stdin,
            capture_output=True,
            timeout=min(job.timeout, job.patience),
        )
        output = map(os.fsdecode, (done.stdout, done.stderr))
        return Finished(done.returncode, *output, time.monotonic() - started)


def shouting(case: Case):
    for edit in case.source:
        if "!" in case.account and case.layout.is_source(edit.path) and case.base.text(edit.path):
            yield Clue(f"It shouts about {edit.path}, which gains {len(edit.code)} line.")


@hookimpl
def bakeoff_runners():
    return [ShellRunner(), StrictPytest()]


@hookimpl
def bakeoff_environments():
    return [ShellBuilder(), NamedHost()]


@hookimpl
def bakeoff_sandboxes():
    return [PlainSandbox()]


@hookimpl
def bakeoff_detectors():
    return [Detector("shouting", "fairness", shouting)]
