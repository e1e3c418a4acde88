"""An imaginary language, tally, whose tests are in its source files.

    fn double = 2 * x
    test double 4 -> 8

The test's id is ``FILE::double/4``. A file with a test of an unknown function does not compile.
"""

import re

from pytest_bakeoff import hookimpl
from pytest_bakeoff.formats.tasks import EnvironmentSpec
from pytest_bakeoff.languages.environment import Activation
from pytest_bakeoff.languages.files import FileConventions
from pytest_bakeoff.languages.language import Language
from pytest_bakeoff.languages.runner import Runner
from pytest_bakeoff.languages.suite_run import SuiteRun
from pytest_bakeoff.languages.test_ids import TestIdFormat


class TallyRunner(Runner):
    name = "tally"
    suffixes = ("tally",)
    id_format = TestIdFormat(case_start="/", case_end="")

    def run(self, context, selection):
        run = SuiteRun(started=True, completed=True)
        for file in sorted(context.checkout.rglob("*.tally")):
            path = file.relative_to(context.checkout).as_posix()
            selected = selection.files is None or path in selection.files
            if selected and path not in selection.except_files and not file.is_symlink():
                self._run_file(context, path, file.read_text("utf-8", "replace"), run)
        return run

    def _run_file(self, context, path, text, run):
        functions = dict(re.findall(r"(?m)^fn (\w+) = (.+)", text))
        tests = re.findall(r"(?m)^test (\w+) (\S+) -> (\S+)", text)
        if unknown := {name for name, _, _ in tests} - functions.keys():
            run.unloadable.append(path)
            run.messages[path] = f"unknown function {min(unknown)}"
            return
        for name, argument, expected in tests:
            # The project's code runs only through execute(), which is sandboxed.
            finished = context.execute(
                ["sh", "-c", f"echo $(({functions[name]}))"], {"x": argument}
            )
            test, value = f"{path}::{name}/{argument}", finished.output.strip()
            run.statuses[test] = "passed" if value == expected else "failed"
            if value != expected:
                run.messages[test] = f"expected {expected}, got {value}"


class TallyEnvironment:
    def activate(self, checkout, folder):
        return Activation(path=[], readable=[])


class TallyBuilder:
    name = "tally"

    def detects(self, project):
        return any(path.endswith(".tally") for path in project.store.files(project.fixed_tree))

    def plans(self, project, settings):
        yield EnvironmentSpec(kind=self.name, runner="tally")

    def build(self, spec, project):
        return TallyEnvironment()


def replace_inline_tests(source, tests_from):
    code = [line for line in source.splitlines() if not line.startswith(b"test ")]
    tests = [line for line in tests_from.splitlines() if line.startswith(b"test ")]
    return b"".join(line + b"\n" for line in code + tests)


@hookimpl
def bakeoff_languages():
    return [
        Language(
            name="tally",
            files=FileConventions(["tally"], test_stem=r".+_check"),
            environments=[TallyBuilder()],
            runners=[TallyRunner()],
            replace_inline_tests=replace_inline_tests,
        )
    ]
