"""Benchmark coding agents on the bugs that your own repository has fixed.

PYTEST_DONT_REWRITE
"""

import pluggy

from pytest_bakeoff.compat import modules as _old_modules

__all__ = ["__version__", "hookimpl"]
__version__ = "0.1.0"

hookimpl = pluggy.HookimplMarker("bakeoff")

_old_modules.install()
