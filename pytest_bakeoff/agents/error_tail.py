"""Recognising, from the end of a command's output, failures that are not the agent's fault.

The output also holds the statement, the project's code and its test results, any of which may
mention rate limits. So when in doubt, the failure is the agent's.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Collection, Sequence
from pathlib import Path

from pytest_bakeoff.agents import failures
from pytest_bakeoff.agents.base import Failure
from pytest_bakeoff.agents.usage import json_documents, text_at
from pytest_bakeoff.formats.text import last_lines, one_line
from pytest_bakeoff.sandbox.base import Finished

_TAIL = 20_000
# No system refuses an argument that is shorter.
_LONG_PROMPT = 100_000
_PROVIDER_FAILURES = (
    failures.REFUSED_KEY,
    failures.NO_CREDIT,
    failures.USAGE_LIMIT,
    failures.RATE_LIMIT,
    failures.OVERLOAD,
)
_ERROR_LINE = re.compile(
    r"(\[[^\]]*\] *|(?!\w*Error)[\w.-]+: )?\[?"
    r"((?!(Assertion|Attribute|Import|Key|ModuleNotFound|Name|Syntax|Type)Error)[\w.]*"
    r"(error|exception)\b|api error|fatal\b|HTTP\b|[45]\d\d\b|overloaded"
    r"|rate[-_ ]?limit(ed| exceeded| reached)|(invalid|incorrect) (x-)?api|credit balance"
    r"|you.ve (hit|reached) your|([\w-]+ ){1,3}limit reached)",
    re.IGNORECASE,
)
_SDK_ERROR = re.compile(r"(openai|anthropic|litellm|google\.genai)\.[\w.]*Error\b|API Error: \d")
_TEST_SUMMARY = re.compile(r"\b\d+ (failed|passed|errors?)\b|^FAILED \(", re.MULTILINE)
_TOO_LONG = re.compile(r"(command\.sh|^sh|^bash): .{0,500}: Argument list too long$", re.MULTILINE)
_SHELL_COMPLAINT = re.compile(r"^\+|not found|No such file|Permission denied|cannot execute")
_CANNOT_LOAD = re.compile(
    r"(?:can't open file|cannot open|Cannot find module|No module named"
    r"|(?:FileNotFound|Permission)Error: [^:]*:|ENOENT: [^']*) '?([^\s':]+)"
    r"|line \d+: ([^\s:]+): (?:No such file|Permission denied)"
)


def provider_error(finished: Finished, prompt: str) -> Failure | None:
    """Detect a refused key, a spent quota, a rate limit or an overload."""
    stdout, stderr = finished.stdout[-_TAIL:], finished.stderr[-_TAIL:]
    lines = [*last_lines(stdout, 1).splitlines(), *last_lines(stderr, 3).splitlines()]
    if _TEST_SUMMARY.search("\n".join(line for line in lines if not line.startswith("{"))):
        return None
    errors = [line for line in lines if _ERROR_LINE.match(line) and line.strip() not in prompt]
    errors += filter(None, map(_final_error_event, (stdout, stderr)))
    for error in errors:
        # Anything can fail to connect. Only a provider's own library makes that the provider's.
        kind = failures.classify_final_error(error)
        if kind in _PROVIDER_FAILURES or (kind and _SDK_ERROR.match(error)):
            return kind
    return None


def never_started(finished: Finished) -> Failure | None:
    """Detect the exit code for a missing program, with no sign that anything ran before it."""
    lines = filter(str.strip, finished.output.splitlines())
    if (
        not finished.could_not_start
        or finished.replies
        or not all(map(_SHELL_COMPLAINT.search, lines))
    ):
        return None
    cause = re.sub(r"\S*command\.sh: (line )?\d+: ", "", one_line(last_lines(finished.output, 2)))
    return Failure(
        f"the agent cannot be started ({cause}). Check its command. "
        "If the sandbox hides a program that it starts, add it to 'read'."
    )


def prompt_too_long(finished: Finished, prompt: str, used: Collection[str]) -> Failure | None:
    """Detect that the shell could not pass the prompt as an argument."""
    if (
        "prompt" in used
        and len(prompt.encode(errors="replace")) > _LONG_PROMPT
        and _TOO_LONG.search(finished.output)
    ):
        return Failure("the prompt is too long for an argument. Use {prompt_file} for {prompt}.")
    return None


def missing_program(finished: Finished, names: Sequence[str]) -> Failure | None:
    """Detect that the shell or an interpreter could not find the command's program or script."""
    for name in names:
        quoted = re.escape(name)
        complaint = (
            rf"command\.sh: (line )?\d+: (exec: )?{quoted}: ((command )?not found|No such f)"
            rf"|(can't open file|cannot open|Cannot find module) '?(\S*/)?{quoted}(?![\w./-])"
            rf"|^\S*sh: {quoted}: No such file"
        )
        if re.search(complaint, finished.output[:2000], re.MULTILINE):
            return Failure(f"the agent cannot start: {name} is not found. Check its command.")
    return None


def blocked_by_sandbox(finished: Finished, programs: Sequence[Path]) -> Failure | None:
    """Detect that a program could not start because the sandbox hides a file beside it."""
    if finished.stdout.strip():
        return None
    for found in _CANNOT_LOAD.finditer(finished.stderr[-_TAIL:]):
        for folder in (program.resolve().parent for program in programs):
            for suffix in ("", ".py", ".js"):
                path = Path(os.path.normpath(folder / f"{found[1] or found[2]}{suffix}"))
                if folder in path.parents and path not in programs and os.path.exists(path):
                    return Failure(
                        f"the agent cannot start: the sandbox hides {path}. Add it to 'read'."
                    )
    return None


def _final_error_event(output: str) -> str | None:
    documents = list(json_documents(output)) if output.rstrip().endswith("}") else []
    if not documents or not isinstance(event := documents[-1], dict):
        return None
    if event.get("error") or text_at(event, "type") == "error":
        return json.dumps(event)
    return json.dumps(event) if event.get("is_error") and event.get("type") == "result" else None
