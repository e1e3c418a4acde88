"""Adds tests that must fail to the hidden tests' own files, as each file runs in isolation."""

from __future__ import annotations

import json
import re
import secrets
from collections.abc import Iterable
from pathlib import Path

from pytest_bakeoff.languages.javascript.runners.frameworks import VITEST, Framework

PROBES = Path(__file__).parent / "probes"
TESTS_PER_FILE = 2


def add_canaries(framework: Framework, files: Iterable[Path]) -> list[str]:
    """Append the canary tests to each file, and return their random titles."""
    titles = [secrets.token_hex(6) for _ in range(1 + TESTS_PER_FILE)]
    source = re.sub(r"(?m)^\s*//.*\n", "", (PROBES / "canaries.js").read_text(encoding="utf-8"))
    load = (
        '(name) => typeof require === "function" ? require(name) : process.getBuiltinModule(name)'
    )
    call = f"{source}({framework.interface}, {json.dumps(titles)}, {load}, () => {framework.chai})"
    # As text, it means the same in every dialect, and no type checker objects to it.
    addition = f"\n;eval({json.dumps(call)});\n"
    if framework is VITEST:
        function = json.dumps(f"({framework.interface}) => {call}")
        addition = (
            f'\n;import * as v{titles[0]} from "vitest";\n(0, eval)({function})(v{titles[0]});\n'
        )
    for path in files:
        with path.open("a", encoding="utf-8") as stream:
            stream.write(addition)
    return titles[1:]
