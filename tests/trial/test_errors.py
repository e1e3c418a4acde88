"""Which endings of an agent are errors, and on what evidence."""

import sys

import pytest

from pytest_bakeoff.registry import Registry
from tests.agents.mock_api import KEY, MockApi
from tests.programs import skip_unless
from tests.repositories import FIX_COMMAND
from tests.sandbox.servers import Server
from tests.trials import SingleTaskRun

WRONG_FIX = "echo '# no luck' >> calc.py"
RATE_LIMITED = "echo 'API Error: 429 rate_limit_error' >&2; exit 1"
GREP = {"fail_to_pass": [], "pass_to_pass": [], "repro_command": "! grep -q 'a - b' calc.py"}


@pytest.fixture(scope="module")
def open_run(calculator, tmp_path_factory):
    """A run whose network the proxy does not see."""
    with SingleTaskRun(calculator, tmp_path_factory.mktemp("open"), sandbox="none", **GREP) as run:
        yield run


@pytest.fixture(scope="module")
def proxied_run(calculator, tmp_path_factory):
    problem = Registry().sandboxes["bubblewrap"].problem()
    skip_unless(problem is None, f"bubblewrap: {problem}")
    folder = tmp_path_factory.mktemp("proxied")
    with SingleTaskRun(calculator, folder, sandbox="bubblewrap", **GREP) as run:
        yield run


def request(url, data=None):
    code = f"import urllib.request as u; u.urlopen(u.Request('{url}', {data}, {{'k': '{KEY}'}}))"
    return f'{sys.executable} -c "{code}" 2> /dev/null'


def ending(result):
    return result.outcome, result.error_evidence, result.attempts


@pytest.mark.parametrize(
    "words",
    [
        "HTTP 429 responses are now retried.",
        "requests.exceptions.HTTPError: 401 Client Error: Unauthorized for url: /items",
    ],
)
def test_words_do_not_discard_a_right_fix(open_run, words):
    result = open_run.result(f"{FIX_COMMAND}; echo '{words}'; exit 1", retry_wait=0)
    assert ending(result) == ("resolved", None, 1)


@pytest.mark.parametrize("work", ["true", WRONG_FIX])
def test_words_that_nothing_contradicts_make_an_error_that_says_so(open_run, work):
    result = open_run.result(f"{work}; {RATE_LIMITED}", retries=1, retry_wait=0)
    assert (*ending(result), result.regradable) == ("error", "wording", 2, False)


def test_an_agent_that_worked_without_any_host_met_no_rate_limit(proxied_run):
    result = proxied_run.result(f"{WRONG_FIX}; {RATE_LIMITED}", retry_wait=0)
    assert ending(result) == ("unresolved", None, 1)


def test_an_agent_whose_requests_all_succeeded_met_no_rate_limit(proxied_run):
    with Server() as server:
        command = f"{request(server.url)}; {RATE_LIMITED}"
        result = proxied_run.result(command, network=[server.host], retry_wait=0)
    assert (*ending(result), server.targets) == ("unresolved", None, 1, ["/"])


@pytest.mark.parametrize("then", ["exit 1", RATE_LIMITED])
def test_a_rate_limit_that_the_proxy_saw_needs_no_words(proxied_run, then):
    with MockApi(429) as api:
        url = f"http://{api.address}"
        command = f"{FIX_COMMAND}; {request(f'{url}/v1/messages', b'[]')}; {then}"
        result = proxied_run.result(command, env={"ANTHROPIC_BASE_URL": url}, retries=0)
    assert (*ending(result), "rate limit" in result.reason) == ("error", "structured", 1, True)


def test_a_failure_of_another_host_is_not_the_providers(proxied_run):
    with MockApi(429) as api:
        command = f"{request(f'http://{api.address}/v1/messages', b'[]')}; exit 1"
        result = proxied_run.result(command, network=[api.address], retries=0)
    assert (*ending(result), len(api.requests)) == ("unresolved", None, 1, 1)


@pytest.mark.parametrize(
    "command",
    [
        "echo '1 failed, 1 passed'; no-such-linter .",
        "echo 'Ran 2 tests' >&2; no-such-linter .",
        f"sh -c 'echo command.sh: 1: sh: not found'; {WRONG_FIX}; exit 127",
        "echo 'No space left on device' >&2; exit 1",
    ],
)
def test_an_agent_that_ran_is_scored_however_it_ends(open_run, command):
    assert ending(open_run.result(command)) == ("unresolved", None, 1)


def test_a_program_that_is_missing_after_a_silent_step_never_started(open_run):
    assert ending(open_run.result("cd . && no-such-agent")) == ("error", "structured", 1)


def test_a_long_prompt_is_the_same_error_in_a_pipe(calculator, tmp_path):
    with SingleTaskRun(calculator, tmp_path, statement="long " * 300_000, **GREP) as run:
        results = [run.result("/bin/echo {prompt}" + end) for end in ("", " | cat", " 2>&1 | cat")]
    ((outcome, reason),) = {(result.outcome, result.reason) for result in results}
    assert (outcome, "{prompt_file}" in reason) == ("error", True)
