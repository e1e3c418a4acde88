"""Writes the history into a git repository. Its commit ids are the same on every machine."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta, timezone
from pathlib import Path

from pytest_bakeoff.demo.history import DemoCommit
from pytest_bakeoff.workspace.objects import ObjectStore

_FIRST_DAY = datetime(2025, 1, 6, 10, tzinfo=timezone.utc)
_BETWEEN_COMMITS = timedelta(days=9)


def make_repository(folder: Path, history: Sequence[DemoCommit]) -> ObjectStore:
    store = ObjectStore.create(folder / ".git")
    store.git("fast-import", "--quiet", stdin="".join(_import_commands(history)).encode())
    store.export("main", folder, index=store.git_dir / "index")
    return store


def _import_commands(history: Sequence[DemoCommit]) -> Iterator[str]:
    files: dict[str, str] = {}
    for number, commit in enumerate(history):
        moment = _FIRST_DAY + number * _BETWEEN_COMMITS
        yield "commit refs/heads/main\n"
        yield f"committer wording <wording@example.com> {moment.timestamp():.0f} +0000\n"
        yield _data(commit.message + "\n")
        for path, old, new in commit.edits:
            files[path] = files[path].replace(old, new) if old else files.get(path, "") + new
            yield f"M 100644 inline {path}\n{_data(files[path])}"


def _data(text: str) -> str:
    return f"data {len(text.encode())}\n{text}\n"
