import sys

import pytest

from pytest_bakeoff.agents.failures import NO_CREDIT, OVERLOAD, RATE_LIMIT, REFUSED_KEY, UNREACHABLE
from pytest_bakeoff.sandbox.base import Finished
from tests.agents.stand_ins import assign, load, script
from tests.trials import SingleTaskRun

PROMPT = "The client should retry, but prints:\n\n    Error: 429 Too Many Requests, giving up\n"


def failure(folder, *finished):
    agent = load(folder, command="my-agent")
    return agent.preset.failure(assign(agent, PROMPT), Finished(*finished, seconds=1))


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("anthropic.RateLimitError: Error code: 429 - {'type': 'error'}", RATE_LIMIT),
        ("Error: rate limit exceeded", RATE_LIMIT),
        ("my-agent: HTTP 429 Too Many Requests", RATE_LIMIT),
        ("openai.APIConnectionError: Connection error.", UNREACHABLE),
        ("API Error: 401 Unauthorized", REFUSED_KEY),
        ("Invalid API key. Please run /login", REFUSED_KEY),
        ("openai.RateLimitError: Error code: 429 - insufficient_quota", NO_CREDIT),
        ('{"type": "error", "error": {"type": "overloaded_error"}}', OVERLOAD),
        ('{\n  "error": {\n    "code": 503,\n    "message": "Later"\n  }\n}', OVERLOAD),
    ],
)
def test_a_providers_error_at_the_end_of_a_failed_command_is_recognised(tmp_path, words, expected):
    assert failure(tmp_path, 1, f"working\n{words}\n", "") == expected
    assert failure(tmp_path, 1, "working\n", f"{words}\n") == expected
    assert failure(tmp_path, 0, "", words) is None


@pytest.mark.parametrize(
    "words",
    [
        "I could not make the client handle the rate limit (HTTP 429).",
        "Error: 429 Too Many Requests, giving up",
        "Error: rate limit exceeded\nretrying\nedited calc.py\nran the tests\nout of turns",
        "FAILED tests/test_api.py::test_retry - HTTPError: 429 Too Many Requests",
        "HTTPError: 429 Too Many Requests\n1 failed, 3 passed in 0.2s",
        "ValueError: 503 is not a valid size",
        "ConnectionError: connection refused",
        "AssertionError: expected status 401",
        "ModuleNotFoundError: No module named 'ratelimit'",
        "ImportError: cannot import name 'RateLimitError'",
        "NameError: name 'rate_limit' is not defined",
        '{"type": "tool_result", "is_error": true, "text": "Error: rate limit exceeded"}',
        '{"type": "error", "message": "rate limit"}\n{"type": "result", "text": "gave up"}',
        "Error: status 400, the prompt is too long",
    ],
)
def test_output_that_only_mentions_an_error_is_not_a_failure(tmp_path, words):
    assert failure(tmp_path, 1, words, "") is None
    assert failure(tmp_path, 1, "", words) is None


def test_a_statement_that_fits_in_no_argument_is_not_held_against_the_agent(calculator, tmp_path):
    with SingleTaskRun(calculator, tmp_path, statement="a\0b " + "long " * 300_000) as task_run:
        result = task_run.result("/bin/echo {prompt}")
        assert (result.outcome, "{prompt_file}" in result.reason) == ("error", True)
        assert (
            "a\u2400b"
            in task_run.run_trial("printf %s {prompt} | head -c 300").artifacts["output.txt"]
        )


@pytest.mark.parametrize(
    ("text", "needed"),
    [
        (f"#!{sys.executable}\nimport helper\n", "helper.py"),
        ('#!/bin/sh\n. "$(dirname "$0")/helper.sh"\n', "helper.sh"),
    ],
)
def test_a_file_that_the_sandbox_hides_points_at_read(sealed_run, tmp_path, text, needed):
    program, helper = script(tmp_path / "agent", text), script(tmp_path / needed, "")
    result = sealed_run.result(program)
    assert result.outcome == "error"
    assert f"hides {helper}. Add it to 'read'" in result.reason
