"""Small jobs for a sandbox, with a folder to work in and this interpreter to run."""

import os
import sys
from pathlib import Path
from textwrap import dedent

from pytest_bakeoff.sandbox.base import Access, Job

INTERPRETER = [Path(sys.executable), Path(sys.prefix), Path(sys.base_prefix)]

_TRY_EACH = """
import os, socket, sys
for statement in sys.argv[1:]:
    try:
        exec(statement)
        print(statement, end="\\0")
    except OSError:
        pass
"""


class JobRunner:
    def __init__(self, sandbox, folder):
        self.sandbox = sandbox
        self.folder = folder
        folder.mkdir(exist_ok=True)

    def job(self, argv, *, readable=(), writable=(), hidden=(), hosts=(), proxied=False, **fields):
        access = Access([*INTERPRETER, *readable], [self.folder, *writable], hidden, hosts, proxied)
        variables = {"PATH": os.defpath, "HOME": str(self.folder), "TMPDIR": str(self.folder)}
        defaults = {"cwd": self.folder, "variables": variables, "timeout": 60}
        return Job([str(word) for word in argv], access=access, **{**defaults, **fields})

    def run(self, *argv, **options):
        return self.sandbox.run(self.job(argv, **options))

    def shell(self, script, **options):
        return self.run("sh", "-c", script, **options)

    def python(self, source, *arguments, **options):
        script = self.folder / "script.py"
        script.write_text(dedent(source))
        finished = self.run(sys.executable, "-I", "-S", script, *arguments, **options)
        assert finished.exit_code == 0, finished.output
        return finished

    def possible(self, statements, **options):
        """Those of the Python statements that the system lets through."""
        return self.python(_TRY_EACH, *statements, **options).stdout.split("\0")[:-1]


def planted(path, text="dummy"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def reading(*paths):
    return [f"assert open({str(path)!r}, 'rb').read()" for path in paths]


def writing(*paths):
    return [f"open({str(path)!r}, 'a').write('x')" for path in paths]
