"""From the error that sank a candidate to the setting that would mend it."""

from __future__ import annotations

import re

# The first that matches speaks, so causes come before their symptoms.
_ADVICE = {
    r"^install_command failed": "Mend install_command",
    r"[Cc]onnection refused|ECONNREFUSED|ENOTFOUND|EAI_AGAIN|[Nn]etwork is unreachable|gaierror"
    r"|name resolution|Name or service not known|n[o']t resolve host|no such host"
    r"|UnknownHostException|Tunnel connection failed": (
        "Tests have no network. Name their hosts in test_network, or fetch in install_command"
    ),
    r"KeyError: '[A-Z][A-Z0-9_]{2,}'|[Ee]nvironment variable|parameter (null or )?not set"
    r"|unbound variable": "Give the tests their variables in test_env",
    r"the build failed": "Set build_command, or fetch what the build needs in install_command",
    r"No module named|Cannot find (module|package)|fixture '\w+' not found|PackageNotFoundError"
    r"|unrecognized arguments": "Install or generate what is missing with install_command",
    r"SyntaxError|[Rr]equires.[Pp]ython|on Python 3\.\d+|has no attribute '\w+'.*lib/python3"
    r"|cannot import name .*lib/python3\.\d+/(?!site-packages)": (
        'Choose another interpreter, or set environment = "host" and an install_command'
    ),
    r"exit code 12[67]|command not found|: not found": (
        "Check test_command, and name the folder of a program that the sandbox hides in test_read"
    ),
    r"no tests? (was collected|ran)|collected 0 items|None of the test files exists": (
        "If this is not how the project runs its tests, set test_command or project_dir"
    ),
}


def with_advice(detail: str) -> str:
    for symptom, advice in _ADVICE.items():
        if re.search(symptom, detail):
            return f"{detail.rstrip()}\n{advice}, under [tool.bakeoff] or in bakeoff.toml."
    return detail
