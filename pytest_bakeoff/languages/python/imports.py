"""Matches Python's import statements with a project's files."""

from __future__ import annotations

import ast
import posixpath
import re
from collections.abc import Iterator


def module_path(path: str) -> str:
    """Return a file's path without its suffix, or for a package, the path of its folder."""
    return path.removesuffix(".py").removesuffix("/__init__")


def imports_file(path: str, module: ast.Module, target: str) -> bool:
    """Whether a parsed module, at ``path``, imports the file at ``target``."""
    wanted = module_path(target)
    for level, name in _imported_names(module):
        parts = name.split(".")
        # Importing a.b imports a too.
        for relative in ("/".join(parts[:count]) for count in range(1, len(parts) + 1)):
            if level:
                if posixpath.normpath(posixpath.join(path, *[".."] * level, relative)) == wanted:
                    return True
            elif f"/{wanted}".endswith(f"/{relative}"):
                # A single name could be any module, unless it is found from the importer's root.
                root = wanted.removesuffix(relative)
                if "/" in relative or root == "src/" or path.startswith(root):
                    return True
    return False


def _imported_names(module: ast.Module) -> Iterator[tuple[int, str]]:
    """Yield the number of leading dots, and the dotted name, of everything that is imported."""
    for node in ast.walk(module):
        match node:
            case ast.Import(names):
                yield from ((0, alias.name) for alias in names)
            case ast.ImportFrom(package, names, level):
                yield from ((level, f"{package or ''}.{alias.name}".lstrip(".")) for alias in names)
            # As given to importlib, or in a framework's settings.
            case ast.Constant(str(text)) if re.fullmatch(r"\w+(\.\w+)+", text):
                yield 0, text
