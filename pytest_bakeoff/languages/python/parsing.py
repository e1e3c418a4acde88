"""Parses a project's Python, which may be written for another version of the language."""

from __future__ import annotations

import ast
import threading
import warnings

# The filters for warnings belong to the whole process.
_PARSING = threading.Lock()


def parse(source: str | bytes) -> ast.Module | None:
    """Return the syntax tree, or None if this interpreter cannot read the source."""
    try:
        with _PARSING, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return None
