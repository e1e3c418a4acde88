"""Reuses the code that earlier runs compiled from the same source, until tests are collected.

Wherever the cache is in doubt, Python or pytest compiles the module as usual.
"""

import _imp
import hashlib
import marshal
import os
import sys
import threading
import warnings
from contextlib import suppress
from importlib.machinery import SourceFileLoader
from pathlib import Path
from typing import Any, Callable, Dict

from .integrity import Snapshot


class BytecodeCache:
    """Reads and writes the items of a ``FileCache``, for modules in the checkout at ``top``."""

    def __init__(self, top: str, params: Dict[str, Any]) -> None:
        self._top = top
        self._folder = Path(params["folder"])
        self._object_format, self._trusted = params["object_format"], params["trusted"]
        # Read before any of the project's code runs, which could replace them.
        self._items = {item.name: item.read_bytes() for item in self._folder.iterdir()}
        self._active = True
        # pytest's, once it has one.
        self.config: Any = None

    def start(self, pytest: Any) -> None:
        """Cache ordinary modules, and those whose asserts pytest rewrites."""
        self._cache_imports()
        rewrite = sys.modules["_pytest.assertion.rewrite"]
        # If the project is pytest itself, a patch may have changed the rewriter.
        if hasattr(rewrite, "_read_pyc") and not str(rewrite.__file__).startswith(self._top):
            self._cache_rewriting(rewrite, pytest.__version__)

    def stop(self) -> None:
        """Stop using the cache, since tests may mock what it relies on."""
        self._active, self._items = False, {}

    def _cache_imports(self) -> None:
        original: Any = SourceFileLoader.source_to_code

        def source_to_code(loader: Any, data: Any, path: Any, *args: Any, **options: Any) -> Any:
            __tracebackhide__ = True
            if isinstance(data, bytes) and not options and self._covers(path):
                with suppress(Exception):
                    return self._code(data, path, None, lambda: original(loader, data, path, *args))
            return original(loader, data, path, *args, **options)

        SourceFileLoader.source_to_code = source_to_code  # type: ignore[method-assign,assignment]

    def _cache_rewriting(self, rewrite: Any, version: str) -> None:
        original = rewrite._read_pyc

        def read_pyc(source: Any, *args: Any, **options: Any) -> Any:
            if self._covers(str(source)) and rewriter.is_current():
                with suppress(Exception):
                    return self._code(
                        Path(source).read_bytes(),
                        str(source),
                        (version, self.config.getini("enable_assertion_pass_hook")),
                        lambda: rewrite._rewrite_test(source, self.config)[1],
                    )
            return original(source, *args, **options)

        rewrite._read_pyc = read_pyc
        rewriter = Snapshot([vars(rewrite), vars(rewrite.AssertionRewriter)])

    def _covers(self, path: object) -> bool:
        return (
            self._active
            and isinstance(path, str)
            and path.startswith(self._top)
            # Catching warnings is not safe in other threads.
            and threading.current_thread() is threading.main_thread()
        )

    def _code(self, source: bytes, path: str, variant: object, build: Callable[[], Any]) -> Any:
        """Return a module's code from the cache, adding it if need be. Raise if that fails."""
        blob = hashlib.new(self._object_format, b"blob %d\0" % len(source) + source)
        compiler = hashlib.sha256(repr((sys.version, sys.flags.optimize, variant)).encode())
        item = self._folder / (blob.hexdigest() + "." + compiler.hexdigest()[:16])
        if self._trusted and item.name not in self._items:
            with warnings.catch_warnings():
                # Every run must give the compiler's warnings, which its settings may make errors.
                warnings.simplefilter("error")
                content = marshal.dumps(_with_file_name(build(), "<cached>"))
            if os.fsencode(self._top) not in content:  # Old releases of pytest put it in constants.
                self._items[item.name] = content
                item.with_suffix(".draft").write_bytes(content)
                item.with_suffix(".draft").replace(item)
        return _with_file_name(marshal.loads(self._items[item.name]), path)


def _with_file_name(code: Any, path: str) -> Any:
    """Rename a module's code, and the code within it, as importlib does for a moved .pyc file."""
    _imp._fix_co_filename(code, path)  # type: ignore[attr-defined]
    return code
