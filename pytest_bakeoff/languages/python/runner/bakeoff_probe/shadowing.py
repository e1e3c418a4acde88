"""Keeps a patch's new modules from replacing the standard library and installed packages."""

import os
import sys
from importlib import machinery
from os.path import realpath
from typing import Any, List, Optional, Tuple

_LOADERS = (
    (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
    (machinery.SourceFileLoader, machinery.SOURCE_SUFFIXES),
    (machinery.SourcelessFileLoader, machinery.BYTECODE_SUFFIXES),
)


def hide_shadowing_modules(top: str, added: List[str], changed: List[str]) -> None:
    """Hide each added module whose name is taken outside the checkout, as by a scratch code.py.

    A ``changed`` file that imports one still gets it, since it may be part of the fix.
    """
    importers = {top + path for path in changed}
    moved = {_folder_and_name(path) for path in importers if not os.path.exists(path)}
    new = {_folder_and_name(top + path) for path in added} - moved
    folders = {folder for folder, _ in new}
    outside = [entry for entry in sys.path if not (realpath(entry) + os.sep).startswith(top)]

    class Finder(machinery.FileFinder):
        def find_spec(self, fullname: str, target: Any = None) -> Optional[machinery.ModuleSpec]:
            if (realpath(self.path), fullname) in new and _importing_file() not in importers:
                other = machinery.PathFinder.find_spec(fullname, outside)
                if other and other.loader:  # A mere folder has no loader.
                    return None
            return super().find_spec(fullname, target)

    def path_hook(entry: str) -> Finder:
        if realpath(entry) not in folders:
            raise ImportError(entry)
        return Finder(entry, *_LOADERS)

    if new:
        sys.path_hooks.insert(0, path_hook)
        sys.path_importer_cache.clear()


def _folder_and_name(path: str) -> Tuple[str, str]:
    """Return the folder from which a file would be imported, and under what name."""
    folder, file_name = os.path.split(path)
    name = file_name.partition(".")[0]
    return os.path.split(folder) if name == "__init__" else (folder, name)


def _importing_file() -> str:
    """Return the file whose import has led to the finder that calls this."""
    frame: Any = sys._getframe(2)
    while frame and frame.f_code.co_name != "_find_and_load":
        frame = frame.f_back
    while frame and frame.f_globals.get("__name__", "").startswith(("importlib", "_frozen_")):
        frame = frame.f_back
    return realpath(frame.f_code.co_filename) if frame else ""
