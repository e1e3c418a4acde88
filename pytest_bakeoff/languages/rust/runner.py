"""Runs the tests of a Cargo package or workspace, one target after another."""

from __future__ import annotations

import json
import os
import secrets
import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path

from pytest_bakeoff.formats.text import one_line
from pytest_bakeoff.languages.runner import Runner, RunnerContext, Selection
from pytest_bakeoff.languages.rust import config_files
from pytest_bakeoff.languages.rust.canaries import add_canaries, instrument_main
from pytest_bakeoff.languages.rust.compiling import Compiled, cargo_error, compile_targets
from pytest_bakeoff.languages.rust.files import MANIFEST
from pytest_bakeoff.languages.rust.modules import test_only_files
from pytest_bakeoff.languages.rust.programs import ProgramRunner, unloadable
from pytest_bakeoff.languages.rust.selecting import SelectedTarget
from pytest_bakeoff.languages.rust.targets import (
    METADATA,
    Package,
    chosen_packages,
    read_packages,
    read_source,
    relative_to,
)
from pytest_bakeoff.languages.rust.test_command import CargoTest, parse_test_command
from pytest_bakeoff.languages.suite_run import PASSING, SuiteRun
from pytest_bakeoff.workspace.objects import ObjectStore


class CargoTestRunner(Runner):
    """Has Cargo compile each package's tests, and then starts the test programs itself."""

    name = "cargo-test"
    suffixes = ("rs",)
    capabilities = ("canaries", "single-tests")

    def run(self, context: RunnerContext, selection: Selection) -> SuiteRun:
        script = 'cd "$1" && shift && exec cargo "$@"'
        argv = ["/bin/sh", "-c", script, "sh", f"./{context.project_dir}", *METADATA]
        finished = context.execute(argv, {})
        run = SuiteRun.of_process(finished)
        run.log = finished.stderr
        if finished.exit_code or finished.exceeded:
            run.unbuilt = one_line(cargo_error(finished), 500)
            run.could_not_start = finished.could_not_start
            return run
        run.started = run.completed = True
        return run.joined(_WorkspaceRun(context, selection, finished.stdout).run())

    def is_started_by(self, command: str) -> bool:
        return "cargo" in command

    def accepts_test_command(self, command: str) -> bool:
        return parse_test_command(command) is not None

    def command_line(self, tests: Sequence[str]) -> str:
        return self.project_command_line(tests, None)

    def project_command_line(self, tests: Sequence[str], test_command: str | None) -> str:
        # A name is a filter on the whole path of a test, which starts with its file's module.
        names = dict.fromkeys(test.partition("::")[2] for test in tests)
        command = test_command or "cargo test"
        if "" in names or "main" in names:
            return command
        return f"{command}{'' if ' -- ' in command else ' --'} {shlex.join(names)}"

    def test_helpers(self, store: ObjectStore, tree: str) -> set[str]:
        return test_only_files(store, tree)

    def is_config_file(self, path: str) -> bool:
        return config_files.is_config_file(path)

    def runner_config(self, path: str, content: bytes) -> object:
        return config_files.runner_config(path, content)

    def restore_config(self, path: str, patched: bytes, wanted: bytes | None) -> bytes | None:
        return config_files.restore_config(path, patched, wanted)


class _WorkspaceRun:
    """One run of a selection. In a graded one, the targets with hidden tests go first."""

    def __init__(self, context: RunnerContext, selection: Selection, metadata: str) -> None:
        self._context = context
        self._selection = selection
        self._command = parse_test_command(context.test_command) or CargoTest()
        self._packages = read_packages(metadata, context.checkout)
        self._chosen = chosen_packages(self._packages, self._command, context.project_dir)
        self._root = relative_to(context.checkout, json.loads(metadata)["workspace_root"])

    def run(self) -> SuiteRun:
        work = [(package, self._targets(package)) for package in self._packages]
        work.sort(key=lambda pair: not any(each.hidden for each in pair[1]))
        targets = [each for _, own in work for each in own]
        run = SuiteRun(started=True, completed=True, canary_names=self._add_canaries(targets))
        watched = {path for each in targets for path in each.test_locations}
        watched |= {path for path in self._context.test_files if "/tests/" in f"/{path}"}
        unchecked = False
        for package, own in work:
            if own and not self._is_decided(run):
                before = _stamps(self._context.checkout, watched)
                compiled = self._compile(package, own)
                run = run.joined(compiled.run)
                after = _stamps(self._context.checkout, watched)
                if self._selection.hidden_tests:
                    rewritten = (path for path in sorted(watched) if before[path] != after[path])
                    run.altered |= {f"the build rewrites {path}": "" for path in rewritten}
                for selected in own:
                    if not self._is_decided(run):
                        part = self._run_target(selected, compiled)
                        unchecked |= bool(selected.hidden and not part.canaries)
                        run = run.joined(part)
        if unchecked:  # One program's canaries cannot vouch for another.
            run.canaries = [status for status in run.canaries if status in PASSING]
        run.unloadable = list(dict.fromkeys(run.unloadable))
        return run

    def _targets(self, package: Package) -> list[SelectedTarget]:
        files, command = self._selection.files, self._command
        folder = package.manifest.removesuffix(MANIFEST)
        # A package's tests may lie outside its folder, but reading every package takes long.
        is_near = files is not None and any(path.startswith(folder) for path in files)
        if not (is_near or package in self._chosen):
            return []
        found = (
            SelectedTarget.read(self._context, target, self._selection)
            for target in package.runnable_targets(self._options(package))
            if target.is_among(command.targets)
        )
        return sorted((each for each in found if each.paths), key=lambda each: not each.hidden)

    def _options(self, package: Package) -> list[str]:
        return self._command.options_for(package.name, package.features)

    def _compile(self, package: Package, selected: Sequence[SelectedTarget]) -> Compiled:
        targets, filters = [each.target for each in selected], self._command.filters
        return compile_targets(self._context, package, targets, self._options(package), filters)

    def _run_target(self, selected: SelectedTarget, compiled: Compiled) -> SuiteRun:
        if selected.target in compiled.errors:
            return unloadable(selected, compiled.errors[selected.target])
        program = compiled.programs[selected.target]
        options = ["--include-ignored"] if self._command.runs_ignored else []
        return ProgramRunner(self._context, selected, program, self._root).run(options)

    def _is_decided(self, run: SuiteRun) -> bool:
        """Whether a limit has ended the run, or a hidden test has failed and that is enough."""
        hidden = self._selection.hidden_tests if self._selection.stop_early else ()
        return not run.completed or any(
            run.statuses.get(test, "passed") not in PASSING or run.could_not_load(test)
            for test in hidden
        )

    def _add_canaries(self, targets: Sequence[SelectedTarget]) -> list[str]:
        """Write canaries into the files with hidden tests, and return their ids."""
        checkout, added = self._context.checkout, {}
        for selected in targets:
            for path, names in selected.hidden.items():
                location = selected.locations[path]
                source = read_source(checkout, location) or ""
                if not selected.target.has_harness:
                    selected.token = secrets.token_hex(8)
                    _rewrite(checkout / location, instrument_main(source, selected.token) or source)
                    continue
                if path not in added:  # Several targets may include one file.
                    source, added[path] = add_canaries(source, names)
                    _rewrite(checkout / location, source)
                selected.canaries[path] = added[path]
        return [f"{path}::{name}" for path, each in added.items() for name in each.failing]


def _rewrite(file: Path, source: str) -> None:
    file.write_bytes(source.encode(errors="surrogateescape"))


def _stamps(checkout: Path, paths: Iterable[str]) -> dict[str, int | None]:
    """Return when each file last changed in any way, which no process can set back."""
    files = {path: checkout / path for path in paths}
    return {path: f.stat().st_ctime_ns if os.path.exists(f) else None for path, f in files.items()}
