"""Runs JavaScript tests as the project's own script would, under a probe."""

from __future__ import annotations

import secrets
import shlex
import shutil
import tempfile
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from pytest_bakeoff.languages.javascript.environments.manifests import parse_manifest
from pytest_bakeoff.languages.javascript.environments.scripts import (
    Invocation,
    find_invocation,
    starts_only,
)
from pytest_bakeoff.languages.javascript.files import SCRIPT_SUFFIXES
from pytest_bakeoff.languages.javascript.runners import config_files
from pytest_bakeoff.languages.javascript.runners.canaries import PROBES, Canaries, add_canaries
from pytest_bakeoff.languages.javascript.runners.discovery import (
    found_by_node,
    scripts_in,
    sources_of_built_tests,
)
from pytest_bakeoff.languages.javascript.runners.frameworks import (
    JEST,
    NODE_TEST,
    Framework,
)
from pytest_bakeoff.languages.runner import GUARDS, Runner, RunnerContext, Selection
from pytest_bakeoff.languages.signed_report import SignedReport
from pytest_bakeoff.languages.suite_run import PASSING, SuiteRun
from pytest_bakeoff.languages.test_ids import file_of, files_of

_SUBCOMMANDS = ("run", "watch", "dev")


class JavaScriptRunner(Runner):
    """Runs one framework's tests. In a graded run, the hidden tests' files go first."""

    suffixes = SCRIPT_SUFFIXES
    capabilities = (*GUARDS, "single-tests")

    def __init__(self, framework: Framework) -> None:
        self.name = framework.name
        self._framework = framework

    def run(self, context: RunnerContext, selection: Selection) -> SuiteRun:
        launcher = _Launcher.create(context, self._framework, selection)
        if not selection.hidden_tests:
            return launcher.run_restarting_after_exits(selection.files, selection.except_files)
        first = files_of(selection.hidden_tests)
        run = launcher.run_with_canaries(first)
        rest = selection.files and [path for path in selection.files if path not in first]
        failed = any(
            run.statuses.get(test) not in (None, *PASSING) for test in selection.hidden_tests
        )
        is_decided = selection.stop_early and (failed or run.unloadable)
        if rest == [] or run.exceeded or run.interrupted or is_decided:
            return run
        return run.joined(launcher.run(rest, [*selection.except_files, *first]))

    def accepts_test_command(self, command: str) -> bool:
        return starts_only(self.name, command)

    def command_line(self, tests: Sequence[str]) -> str:
        return f"{self._framework.command} {shlex.join(dict.fromkeys(map(file_of, tests)))}"

    def is_config_file(self, path: str) -> bool:
        return config_files.is_config_file(self.name, path)

    def runner_config(self, path: str, content: bytes) -> object:
        return config_files.runner_config(self.name, path, content)

    def restore_config(self, path: str, patched: bytes, wanted: bytes | None) -> bytes | None:
        return config_files.restore_config(self.name, path, patched, wanted)

    def shadowing_files(self, added: Collection[str]) -> list[str]:
        return [path for path in added if "node_modules" in path.split("/")]


@dataclass(frozen=True)
class _Launcher:
    """Starts the probe on a checkout, whose files it lists before any test has run."""

    context: RunnerContext
    framework: Framework
    selection: Selection
    invocation: Invocation
    scripts: Sequence[str]
    sources: dict[str, str]

    @classmethod
    def create(
        cls, context: RunnerContext, framework: Framework, selection: Selection
    ) -> _Launcher:
        path = context.checkout / context.project_dir / "package.json"
        is_plain = path.is_file() and path.resolve() == path
        manifest = parse_manifest(path.read_bytes() if is_plain else b"")
        found = find_invocation(manifest, framework.name, context.test_command)
        invocation = found or Invocation(framework.name)
        scripts = scripts_in(context.checkout)
        return cls(
            context, framework, selection, invocation, scripts, sources_of_built_tests(scripts)
        )

    def run_with_canaries(self, files: Sequence[str]) -> SuiteRun:
        paths = [self.context.checkout / path for path in self._with_built_copies(files)]
        canaries = add_canaries(self.framework, paths, self.selection.hidden_tests)
        run = self.run(files, (), canaries)
        run.canary_names = [f'"{title}"' for title in (*canaries.among, *canaries.last)]
        if len(run.canaries) < len(canaries.last) * len(files):
            # Some file's canaries did not run, and another file's failures cannot replace them.
            run.canaries = [status for status in run.canaries if status in PASSING]
        return run

    def run_restarting_after_exits(
        self, files: Sequence[str] | None, except_files: Sequence[str]
    ) -> SuiteRun:
        """Run the files. If one ends Jest's process outside a test, restart it for the rest."""
        run = latest = self.run(files, except_files)
        while (
            self.framework is JEST
            and latest.unloadable
            and not (latest.completed or latest.interrupted or run.exceeded)
        ):
            done = [*except_files, *run.unloadable, *set(map(file_of, run.statuses))]
            latest = self.run(files and [path for path in files if path not in done], done)
            run = run.joined(latest)
        return run

    def run(
        self,
        files: Sequence[str] | None,
        except_files: Sequence[str],
        canaries: Canaries | None = None,
    ) -> SuiteRun:
        context, invocation = self.context, self.invocation
        if files is not None and not self._with_built_copies(files):
            return SuiteRun(started=True, completed=True, log="None of the test files exists.\n")
        options, patterns = self.framework.split_arguments(invocation.arguments)
        paths = self._with_built_copies(files or ())
        node_flags = list(invocation.node_flags)
        if self.framework is NODE_TEST:
            paths = self._node_test_paths(files, except_files, patterns)
            node_flags += options
        # A new one each time: earlier tests could write to the last.
        folder = Path(tempfile.mkdtemp(dir=context.folder))
        # Vite refuses to transform a file outside the project, but leaves dependencies to node.
        probes = shutil.copytree(PROBES, folder / "node_modules/probes")
        report, canary_file = SignedReport(folder), secrets.token_hex(6)
        params = report.write_params(
            probe=f"{self.framework.name}.cjs",
            checkout=str(context.checkout),
            folder=str(context.checkout / context.project_dir),
            variables=invocation.variables,
            node_flags=node_flags,
            options=options,
            patterns=[word for word in patterns if word not in _SUBCOMMANDS],
            files=files,
            paths=[str(context.checkout / path) for path in paths],
            except_files=except_files,
            sources=self.sources,
            tests=self.selection.tests,
            except_tests=self.selection.except_tests,
            canaries={"file": canary_file, **asdict(canaries or Canaries())},
        )
        finished = context.execute(["node", str(probes / "launch.cjs"), str(params)], {})
        run = report.read(finished, canary_file)
        if run.completed and not (run.statuses or run.unloadable or self.selection.except_tests):
            run.log += (
                f"\nNo test reported to {self.framework.name}. "
                "If the project has another runner, set test_command.\n"
            )
        return run

    def _with_built_copies(self, files: Collection[str]) -> list[str]:
        """Return those of the files that exist, and their compiled copies."""
        wanted = set(files)
        return [path for path in self.scripts if self.sources.get(path, path) in wanted]

    def _node_test_paths(
        self, files: Sequence[str] | None, except_files: Sequence[str], patterns: Sequence[str]
    ) -> list[str]:
        """Return the paths that node:test must run for these files."""
        found = found_by_node(self.scripts, self.context.project_dir, patterns)
        # One path for each file, and a built one goes before its source.
        by_name = {
            path: path for path in self._with_built_copies(files or ()) if path not in self.sources
        }
        for path in sorted(found, key=self.sources.__contains__):
            by_name[self.sources.get(path, path)] = path
        names = by_name if files is None else filter(by_name.__contains__, files)
        return [by_name[name] for name in names if name not in except_files]
