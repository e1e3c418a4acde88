"""Caches what is derived from one file's content, such as its compiled code."""

from __future__ import annotations

import os
import re
import shutil
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from pytest_bakeoff.workspace.cache import cached
from pytest_bakeoff.workspace.objects import ObjectStore

_ITEM_NAME = re.compile(r"([0-9a-f]+)\.[0-9a-f]+")


class FileCache:
    """One tree's view of a cache that the trees with the same ``key`` share.

    An item is a file named ``BLOB.VARIANT``: the git id of the content that it was derived from,
    and a digest of whatever else it depends on. Only the items of the tree's own blobs are given
    out or taken in, and none is taken in unless the tree is ``trusted``.
    """

    def __init__(self, key: str, store: ObjectStore, tree: str, *, trusted: bool) -> None:
        self.trusted = trusted
        self.object_format = store.object_format
        self._key, self._store, self._tree = key, store, tree

    def copy_to(self, folder: Path) -> None:
        """Copy the tree's items into a folder."""
        entry = self._entry()
        folder.mkdir(exist_ok=True)
        for name in self._own(os.listdir(entry)):
            shutil.copyfile(f"{entry}/{name}", f"{folder}/{name}")

    def update_from(self, folder: Path) -> None:
        """Keep the new items in a folder, if the tree is trusted and the disk has room."""
        if not self.trusted:
            return
        entry = self._entry()
        marker, draft = entry.with_suffix(".done"), entry / "draft"
        with suppress(OSError, ValueError), FileLock(entry.with_suffix(".lock")):
            size = int(marker.read_text())
            try:
                for name in self._own(set(os.listdir(folder)).difference(os.listdir(entry))):
                    if stat.S_ISREG((details := (folder / name).lstat()).st_mode):
                        shutil.copyfile(folder / name, draft)
                        draft.replace(entry / name)
                        size += details.st_size
            finally:
                draft.write_text(str(size))
                draft.replace(marker)  # Eviction reads the size from it.

    def _entry(self) -> Path:
        return cached("files", self._key, lambda folder: None)

    def _own(self, names: Iterable[str]) -> list[str]:
        blobs = {entry.object_id for entry in self._store.files(self._tree).values()}
        matches = filter(None, map(_ITEM_NAME.fullmatch, names))
        return [match[0] for match in matches if match[1] in blobs]
