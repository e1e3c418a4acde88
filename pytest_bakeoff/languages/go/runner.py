"""Runs a project's tests with `go test`."""

from __future__ import annotations

import json
import posixpath
import re
import shlex
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pytest_bakeoff.formats.text import last_lines, one_line
from pytest_bakeoff.languages.building.executables import copy_executable
from pytest_bakeoff.languages.go import config_files
from pytest_bakeoff.languages.go.command import GoTestCommand, parse_command
from pytest_bakeoff.languages.go.events import PackageEvents, lineage, read_events
from pytest_bakeoff.languages.go.name_clashes import renamings
from pytest_bakeoff.languages.go.packages import (
    LISTING,
    GoFile,
    Insertion,
    default_patterns,
    read_listing,
)
from pytest_bakeoff.languages.go.results import PackageResults, lacks_canaries
from pytest_bakeoff.languages.go.selection import PackageSelection, Selector
from pytest_bakeoff.languages.job_files import lines_written_to
from pytest_bakeoff.languages.runner import Runner, RunnerContext, Selection
from pytest_bakeoff.languages.suite_run import PASSING, SuiteRun
from pytest_bakeoff.languages.test_ids import TestIdFormat, file_of
from pytest_bakeoff.sandbox.base import Finished
from pytest_bakeoff.workspace.objects import ObjectStore

_SCRIPTS = Path(__file__).with_name("scripts")
_HELPER_PACKAGE = re.compile(r"(^|/)(internal|test_?(util|helper)s?)/.*\.go$")
LEFT_OUT = "its build constraints leave it out"
# No result may come from Go's cache, and no test is failed for what vet thinks of the code.
_FLAGS = ("-json", "-count=1", "-vet=off", "-timeout=0")
_LOG_ENDS = 2**23


class GoTestRunner(Runner):
    """Runs all the selected packages in one `go test`, each with its own selection of tests."""

    name = "go-test"
    suffixes = ("go",)
    capabilities = ("canaries", "single-tests")
    id_format = TestIdFormat(group_separator="/", case_start="/", case_end="")

    def run(self, context: RunnerContext, selection: Selection) -> SuiteRun:
        go = _Go(context, parse_command(context.test_command) or GoTestCommand())
        if (patterns := go.patterns_for(selection.files)) == []:
            return SuiteRun(started=True, completed=True, log="None of the test files exists.\n")
        listed = go.list_packages(patterns)
        if listed.exit_code or listed.exceeded:
            run = SuiteRun.of_process(listed)
            run.unbuilt = f"go list failed: {one_line(last_lines(listed.stderr, 3), 400)}"
            return run
        packages = read_listing(listed.stdout, go.checkout)
        run = SuiteRun(started=True, completed=True, log=listed.stderr, seconds=listed.seconds)
        ignored = {path for package in packages for path in package.ignored}
        known = {path for package in packages for path in package.files}
        for path in set(selection.files or ()) - known:
            run.messages[path] = LEFT_OUT if path in ignored else "it is not in the task's module"
        if selected := Selector(selection, go.command, context.folder).select(packages):
            run = run.joined(go.test(selected))
        return run

    def is_started_by(self, command: str) -> bool:
        return "go test" in command or "gotestsum" in command

    def accepts_test_command(self, command: str) -> bool:
        return parse_command(command) is not None

    def command_line(self, tests: Sequence[str]) -> str:
        return self.project_command_line(tests, None)

    def project_command_line(self, tests: Sequence[str], test_command: str | None) -> str:
        command = parse_command(test_command) or GoTestCommand()
        folders = dict.fromkeys(posixpath.dirname(file_of(test)) for test in tests)
        names = dict.fromkeys(lineage(test.partition("::")[2])[0] for test in tests)
        only = [] if "" in names or not names else ["-run", f"^({'|'.join(names)})$"]
        packages = (f"./{folder}".rstrip("/") for folder in folders)
        return shlex.join(["go", "test", *command.build_flags, *only, *packages])

    def test_helpers(self, store: ObjectStore, tree: str) -> set[str]:
        """Return the files that import "testing", in packages that are not for the users."""
        return {
            path
            for path, line in store.grep(tree, ['"testing"'])
            if line.split() in (['"testing"'], ["import", '"testing"'])
            and _HELPER_PACKAGE.search(path)
        }

    def is_config_file(self, path: str) -> bool:
        return config_files.is_config_file(path)

    def runner_config(self, path: str, content: bytes) -> object:
        return config_files.runner_config(path, content)

    def restore_config(self, path: str, patched: bytes, wanted: bytes | None) -> bytes | None:
        return config_files.restore_config(path, patched, wanted)


@dataclass(frozen=True)
class _Go:
    """Starts the go command in a checkout."""

    context: RunnerContext
    command: GoTestCommand

    @property
    def checkout(self) -> Path:
        return self.context.checkout.resolve()

    @property
    def _folder(self) -> Path:
        return self.checkout / self.context.project_dir

    @property
    def _variables(self) -> Mapping[str, str]:
        return {"GOPROXY": "off", **self.command.variables}

    def patterns_for(self, files: Sequence[str] | None) -> Sequence[str]:
        """Return the patterns for the packages of some files, or for all."""
        if files is None:
            return self.command.packages or default_patterns(self._folder)
        present = (self.checkout / path for path in files if (self.checkout / path).is_file())
        return sorted({str(path.parent) for path in present})

    def list_packages(self, patterns: Sequence[str]) -> Finished:
        argv = ["go", "list", "-C", str(self._folder), "-e", "-find", "-buildvcs=false"]
        argv += ["-f", LISTING, *self.command.build_flags, *patterns]
        return self.context.execute(argv, self._variables)

    def test(self, selected: Sequence[PackageSelection]) -> SuiteRun:
        """Run the packages. If one dies among parallel tests, find out which of them it was."""
        run, results = self._test(selected)
        unclear = [each for each in results if len(each.events.culprits()) > 1]
        if unclear and not run.exceeded:
            again, retried = self._test([each.selected for each in unclear], "-parallel=1")
            # If it does not die again, the tests kill each other, and all of them have failed.
            clear = {r.selected.package.folder: r for r in retried if r.events.culprits()}
            results = [clear.get(each.selected.package.folder, each) for each in results]
            run = run.joined(again)
        for each in results:
            each.add_to(run)
        if lacks_canaries(results):
            run.canaries = [status for status in run.canaries if status in PASSING]
        has_ended = len(results) == len(selected) and all(r.events.has_ended for r in results)
        run.started = bool(results)
        run.completed = has_ended and not (run.exceeded or run.interrupted)
        guards = [each.guards for each in selected if each.guards]
        run.canary_names = [name for each in guards for name in each.canaries]
        return run

    def _test(
        self, selected: Sequence[PackageSelection], *flags: str
    ) -> tuple[SuiteRun, list[PackageResults]]:
        # A new one each time: earlier tests could write to the last.
        folder = Path(tempfile.mkdtemp(dir=self.context.folder))
        self._write_files(folder, selected)
        argv = [str(folder / "run-tests.sh"), str(self._folder), *_FLAGS, *self.command.build_flags]
        argv += [f"-exec='{folder}/run-package.sh'", f"-overlay={folder}/overlay.json"]
        argv += [each.package.import_path for each in selected]
        argv += [*self.command.test_flags, *flags, *self.command.arguments]
        finished = self.context.execute(argv, self._variables)
        events, log = read_events(lines_written_to(folder / "events"))
        if len(log) > 2 * _LOG_ENDS:
            log = f"{log[:_LOG_ENDS]}\n[...]\n{log[-_LOG_ENDS:]}"
        run = SuiteRun.of_process(replace(finished, stdout=log))
        # Before Go 1.24, a package whose imports cannot be found has no events.
        unheard = None if finished.exceeded else PackageEvents(has_ended=True, has_failed=True)
        return run, [
            PackageResults(each, found, self.checkout, finished.exceeded, finished.stderr)
            for each in selected
            if (found := events.get(each.package.import_path, unheard))
        ]

    def _write_files(self, folder: Path, selected: Sequence[PackageSelection]) -> None:
        """Write the scripts, and for each package the flags and the overlay that they look for."""
        for script in _SCRIPTS.glob("*.sh"):
            copy_executable(script, folder)
        (folder / "running").mkdir()
        overlay = {}
        for each in selected:
            own = Path(f"{folder}/packages{self.checkout / each.package.folder}/.go")
            (own / "overlay").mkdir(parents=True)
            flags = "".join(f"{flag}\n" for flag in each.flags(self.command))
            (own / "flags").write_bytes(flags.encode())
            insertions = self._insertions(each)
            for path in {insertion.path for insertion in insertions}:
                copy = own / "overlay" / posixpath.basename(path)
                copy.write_bytes(each.package.files[path].with_insertions(insertions))
                overlay[str(self.checkout / path)] = str(copy)
        (folder / "overlay.json").write_text(json.dumps({"Replace": overlay}))

    def _insertions(self, selected: PackageSelection) -> list[Insertion]:
        changed = set(self.context.changed_files).intersection(selected.package.sources)
        patched = (GoFile.read(self.checkout, path) for path in changed)
        guards = selected.guards.insertions if selected.guards else ()
        return [*renamings(selected.package, patched), *guards]
