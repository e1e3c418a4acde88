"""Starting a sandbox's own program, and telling its failures from those of the job."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from pytest_bakeoff.errors import BakeoffError
from pytest_bakeoff.sandbox.base import Access, Finished, Job, Sandbox
from pytest_bakeoff.sandbox.process import run_supervised


class SandboxError(BakeoffError):
    """The sandbox did not start, so the job never ran."""

    def __init__(self, sandbox: str, cause: str) -> None:
        super().__init__(f"The {sandbox} sandbox did not start ({cause}). Run `bakeoff doctor`.")
        self.cause = cause


def run_launcher(job: Job, argv: Sequence[str], pass_fds: Sequence[int]) -> Finished:
    """Run the program that confines the job, under the job's limits.

    It gets neither the job's folder nor its variables: with LD_LIBRARY_PATH, say, those would load
    an agent's code outside the sandbox.
    """
    return run_supervised(replace(job, argv=argv, cwd=Path("/"), variables={}), pass_fds)


def last_error_line(finished: Finished) -> str:
    return finished.stderr.strip().rpartition("\n")[2] or f"exit code {finished.exit_code}"


@contextmanager
def passed_file(content: bytes = b"") -> Iterator[int]:
    """Yield the descriptor of an unnamed file for a launcher. A command line would be public."""
    with tempfile.TemporaryFile() as file:
        file.write(content)
        file.seek(0)
        yield file.fileno()


def probe(sandbox: Sandbox) -> str | None:
    """Run a minimal job that uses every part of the sandbox. Return its error, or None."""
    job = Job(["/bin/sh", "-c", ":"], Path("/"), {}, timeout=60, access=Access(proxied=True))
    try:
        finished = sandbox.run(job)
    except SandboxError as error:
        return error.cause
    return last_error_line(finished) if finished.exit_code else None
