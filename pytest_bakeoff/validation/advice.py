"""Names the setting that would mend the error for which a candidate was rejected."""

from __future__ import annotations

import re
from collections.abc import Mapping

from pytest_bakeoff.languages.language import Languages, SetupProblem

# The first problem that fits is reported, so causes come before their symptoms.
_ADVICE: dict[SetupProblem, str] = {
    "install": "Mend install_command",
    "network": "Tests have no network. Name their hosts in test_network, or fetch in "
    "install_command",
    "variable": "Give the tests their variables in test_env",
    "build": "Set build_command, or fetch what the build needs in install_command",
    "package": "Install or generate what is missing with install_command",
    "interpreter": 'Choose another interpreter, or set environment = "host" and an install_command',
    "program": "Check test_command, and name the folder of a program that the sandbox hides in "
    "test_read",
    "no-tests": "If this is not how the project runs its tests, set test_command or project_dir",
}
# What the system and the shell print, in any language.
_SYMPTOMS: Mapping[SetupProblem, str] = {
    "network": r"[Cc]onnection refused|[Nn]etwork is unreachable|name resolution"
    r"|Name or service not known|n[o']t resolve host",
    "variable": r"[Ee]nvironment variable|parameter (null or )?not set|unbound variable",
    "program": r"command not found|: not found",
}


def with_advice(detail: str, languages: Languages, known: SetupProblem | None = None) -> str:
    """Add advice to an error, going by its text and by a problem that is already ``known``."""
    tables = [_SYMPTOMS, *(language.symptoms for language in languages)]
    for problem, advice in _ADVICE.items():
        patterns = (table[problem] for table in tables if problem in table)
        if problem == known or any(re.search(pattern, detail) for pattern in patterns):
            return f"{detail.rstrip()}\n{advice}, under [tool.bakeoff] or in bakeoff.toml."
    return detail
