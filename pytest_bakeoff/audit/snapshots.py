"""The files of many commits, read through one git process, and each content only once."""

from __future__ import annotations

import os
import re
import weakref
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property, lru_cache

from pytest_bakeoff.errors import GitError
from pytest_bakeoff.workspace.pipes import ObjectReader
from pytest_bakeoff.workspace.source import SourceRepository

_FOLDER, _SUBMODULE = b"40000", b"160000"
_FULL_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


def words_of(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", text))


class Archive:
    """One repository's history, from one thread at a time."""

    def __init__(self, source: SourceRepository) -> None:
        self.source = source
        self._reader = ObjectReader(source.store)
        weakref.finalize(self, self._reader.close)
        self._id_size = 32 if source.store.object_format == "sha256" else 20
        # Neighbouring commits share nearly all their folders and files.
        self._listing = lru_cache(maxsize=4096)(self._list)
        self.text = lru_cache(maxsize=256)(self._text)
        self.words = lru_cache(maxsize=16384)(lambda blob: words_of(self.text(blob)))

    def snapshot(self, revision: str, patch: str | None = None) -> Snapshot:
        """Raises InputError for a missing commit, and PatchError if the patch does not apply."""
        tree = self._tree_of(revision)
        return Snapshot(
            self, self._listing(self.source.store.apply(tree, patch) if patch else tree)
        )

    @cached_property
    def commits(self) -> frozenset[str]:
        """Those that a branch, a tag or any other ref leads to."""
        return frozenset(self.source.git("rev-list", "--all").split())

    @cached_property
    def head(self) -> Snapshot:
        with suppress(GitError):
            return self.snapshot(self.source.git("rev-parse", "--verify", "HEAD"))
        return Snapshot(self, {})

    def _tree_of(self, revision: str) -> str:
        commit = b""
        if _FULL_ID.fullmatch(revision):
            with suppress(GitError):
                commit = self._reader.content(f"{revision}^{{commit}}")
        return (commit or self._reader.content(self.source.resolve(revision))).split()[1].decode()

    def _list(self, tree: str) -> dict[str, str]:
        files: dict[str, str] = {}
        rows = re.findall(
            rb"(?s)(\d+) ([^\0]+)\0(.{%d})" % self._id_size, self._reader.content(tree)
        )
        for mode, written, object_id in rows:
            name = os.fsdecode(written)
            if mode == _FOLDER:
                inner = self._listing(object_id.hex())
                files.update({f"{name}/{path}": blob for path, blob in inner.items()})
            elif mode != _SUBMODULE:
                files[name] = object_id.hex()
        return files

    def _text(self, blob: str) -> str:
        content = self._reader.content(blob)
        return "" if b"\0" in content[:8000] else content.decode(errors="replace")


class Snapshot:
    """The files of one tree. A binary file counts as empty, and so does a missing one."""

    def __init__(self, archive: Archive, blobs: Mapping[str, str]) -> None:
        self._archive = archive
        self._blobs = blobs

    @property
    def paths(self) -> Iterable[str]:
        return self._blobs.keys()

    def text(self, path: str) -> str:
        return self._archive.text(self._blobs[path]) if path in self._blobs else ""

    def lacking(self, words: Iterable[str]) -> set[str]:
        """Those of the words that no file has."""
        missing = set(words)
        for blob in self._blobs.values():
            if not missing:
                break
            missing = missing.difference(self._archive.words(blob))
        return missing

    def paths_with(self, words: frozenset[str]) -> Iterator[str]:
        """The files that have all of the words."""
        return (path for path, blob in self._blobs.items() if words <= self._archive.words(blob))
