"""Reads the report that a probe writes from inside a test run.

A probe is our code in the test runner's process. It signs each line with a key that it reads and
deletes before any of the project's code is loaded, so that code cannot add to the report by writing
to a file or to a stream.
"""

from __future__ import annotations

import hmac
import json
import os
import secrets
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pytest_bakeoff.formats.text import one_line
from pytest_bakeoff.languages.suite_run import SuiteRun
from pytest_bakeoff.languages.test_ids import file_of
from pytest_bakeoff.sandbox.base import Finished

_MAX_BYTES = 2**29


class SignedReport:
    """The report of one test run, kept in ``folder``, and the key that signs its lines.

    The events of a ``numbered`` report count from 0, so that none can be removed or repeated.
    """

    def __init__(self, folder: Path, *, numbered: bool = False) -> None:
        self._numbered = numbered
        self._folder = folder
        self._path = folder / "report"
        self._key = secrets.token_hex(16)

    def write_params(self, **params: object) -> Path:
        """Write the probe's parameters as JSON, adding ``key`` and ``report``. Return the path."""
        path = self._folder / "params.json"
        path.write_text(json.dumps({"key": self._key, "report": str(self._path), **params}))
        return path

    def read(self, finished: Finished, canary_file: str | None) -> SuiteRun:
        """Return the results that the probe reported before its process ended."""
        run = SuiteRun.of_process(finished)
        running: set[str] = set()
        entered: set[str] = set()
        collecting: str | None = None
        for event in self._events():
            match event:
                case None:
                    run.forged = True
                case {"event": "started"}:
                    run.started = True
                case {"event": "completed", "altered": altered}:
                    run.completed, run.altered = True, run.altered | altered
                case {"event": "altered", "part": part}:
                    run.altered[part] = event.get("file", "")
                case {"event": "plugin", "file": path}:
                    run.plugin_files.append(path)
                case {"event": "canary", "status": status}:
                    run.canaries.append(status)
                    run.canary_names += [one_line(event["name"], 500)] if "name" in event else []
                case {"event": "entered", "file": path}:
                    entered.add(path)
                case {"event": "left", "file": path}:
                    entered.discard(path)
                case {"event": "collecting", "file": path}:
                    collecting = path
                case {"event": "unloadable", "file": path, "message": message}:
                    run.unloadable.append(path)
                    run.messages[path] = message
                case {"event": "skipped_file", "file": path, "message": message}:
                    run.messages.setdefault(path, one_line(message, 500))
                case {"test": test} if file_of(test) == canary_file:
                    run.canaries += [event["status"]] if "status" in event else []
                case {"event": "raised", "test": test, "frames": frames}:
                    run.frames.setdefault(test, [(path, line) for path, line in frames])
                case {"event": "called", "test": test, "files": files}:
                    run.called[test] = files
                case {"event": "running", "test": test}:
                    running.add(test)
                case {"event": "stopped", "test": test}:  # Its result comes later.
                    running.discard(test)
                case {"event": "result", "test": test, "status": status}:
                    running.discard(test)
                    run.record(test, status, event.get("message"), event.get("details"))
        run.interrupted = sorted(running)
        entered -= set(map(file_of, running))
        for test in running:
            run.record(test, "failed", f"the run ended during this test ({finished.ending})")
        run.interrupted_files = [collecting] if collecting else []
        for path in sorted(entered.union(run.interrupted_files) - set(run.unloadable)):
            run.unloadable.append(path)
            run.messages[path] = f"its process ended early ({finished.ending})"
        return run

    def _events(self) -> Iterator[dict[str, Any] | None]:
        """Yield each event, or None for a line that the probe did not write."""
        try:
            descriptor = os.open(self._path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        except OSError:
            return
        details = os.fstat(descriptor)
        if not stat.S_ISREG(details.st_mode) or details.st_size > _MAX_BYTES:
            os.close(descriptor)
            yield None
            return
        with open(descriptor, "rb") as stream:
            for number, line in enumerate(stream):
                signature, _, body = line.rstrip(b"\n").partition(b" ")
                expected = hmac.new(self._key.encode(), body, "sha256").hexdigest().encode()
                if hmac.compare_digest(signature, expected):
                    event = json.loads(body)
                    yield None if self._numbered and event.get("number") != number else event
                elif line.endswith(b"\n"):  # A killed probe may leave half a line.
                    yield None
