"""Benchmark coding agents on the bugs that your own repository has fixed.

PYTEST_DONT_REWRITE
"""

import pluggy

__all__ = ["__version__", "hookimpl"]
__version__ = "0.1.0"

hookimpl = pluggy.HookimplMarker("bakeoff")
