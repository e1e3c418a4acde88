"""Finds the dependencies that lines of a package.json name."""

from __future__ import annotations

import re
from collections.abc import Sequence
from posixpath import basename

from pytest_bakeoff.languages.packaging import Packaging

_DEPENDENCY = re.compile(r'"(?!version"|node")([\w@/.-]+)":\s*"(?:[~^>=]*\d|\*"|workspace:)')


class JavaScriptPackaging(Packaging):
    bundled_paths = (r"(?:^|/)node_modules/", r"\.min\.js$")

    def dependencies_in(self, path: str, lines: Sequence[str], text: str) -> list[str]:
        if basename(path) != "package.json":
            return []
        return [name for line in lines for name in _DEPENDENCY.findall(line)]
