"""What each CLI must make of the mock's replies, whether it really runs or is replayed."""

from pathlib import Path

from pytest_bakeoff.agents import failures
from tests.agents.mock_api import KEY

RECORDINGS = Path(__file__).with_name("recordings")

_SONNET = "anthropic/claude-sonnet-4-5"
_NEWER_SONNET = "anthropic/claude-sonnet-4-6"
_SONNET_PRICES = {"input": 0.003, "output": 0.015, "cache_read": 0.0003, "cache_write": 0.00375}
_PRICES = {"input": 0.002, "output": 0.01, "cache_read": 0.0002}
AGENTS = {
    "claude-code": {"model": "claude-sonnet-4-5"},
    "codex": {"model": "gpt-5.5", "price_per_1k": _PRICES},
    "gemini-cli": {"model": "gemini-2.5-pro", "price_per_1k": _PRICES},
    "aider": {"model": _SONNET, "args": ["--edit-format", "whole"]},
    "opencode": {"model": _SONNET},
    "mini-swe-agent": {"model": _SONNET},
    "copilot": {"model": _NEWER_SONNET, "price_per_1k": _SONNET_PRICES},
    "qwen-code": {"model": _NEWER_SONNET, "price_per_1k": _SONNET_PRICES},
    "pi": {"model": _NEWER_SONNET},
    "cline": {"model": _NEWER_SONNET},
}
# Input, output, cache read, cache write, dollars. Sonnet costs $3, $15, $0.30 and $3.75 a million.
_TWO_CALLS_OF_SONNET = (2000, 100, 600, 140, 0.008205, "reported")
WHOLE_RUN = {
    "claude-code": _TWO_CALLS_OF_SONNET,
    "codex": (2000, 100, 600, 0, 0.00512, "estimate"),
    "gemini-cli": (2000, 100, 600, None, 0.00512, "estimate"),
    "aider": (2000, 100, None, None, 0.0075, "reported"),
    "opencode": _TWO_CALLS_OF_SONNET,
    "mini-swe-agent": _TWO_CALLS_OF_SONNET,
    "copilot": (*_TWO_CALLS_OF_SONNET[:5], "estimate"),
    # It counts what it writes to the cache as input.
    "qwen-code": (2140, 100, 600, None, 0.0081, "estimate"),
    "pi": _TWO_CALLS_OF_SONNET,
    "cline": _TWO_CALLS_OF_SONNET,
}
_ONE_CALL_OF_SONNET = (1000, 50, 300, 70, 0.0041025, "reported")
BEFORE_THE_RATE_LIMIT = {
    "claude-code": _ONE_CALL_OF_SONNET,
    "codex": (1000, 50, 300, 0, 0.00256, "lower-bound"),
    "gemini-cli": (1000, 50, 300, None, 0.00256, "estimate"),
    "aider": (1000, 50, None, None, 0.00375, "reported"),
    "opencode": _ONE_CALL_OF_SONNET,
    "mini-swe-agent": _ONE_CALL_OF_SONNET,
    "copilot": (*_ONE_CALL_OF_SONNET[:5], "estimate"),
    "qwen-code": (1070, 50, 300, None, 0.00405, "estimate"),
    "pi": _ONE_CALL_OF_SONNET,
    "cline": _ONE_CALL_OF_SONNET,
}
FAILURES = {401: failures.REFUSED_KEY, 429: failures.RATE_LIMIT}


def agent_for(preset, address):
    """An entry of agents.json that can reach the mock and nothing else."""
    key, url, path = {
        "codex": ("OPENAI_API_KEY", "OPENAI_BASE_URL", "/v1"),
        "gemini-cli": ("GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL", ""),
    }.get(preset, ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", ""))
    env = {key: KEY, url: f"http://{address}{path}"}
    return {"preset": preset, "env": env, "network": [address], "retries": 0, **AGENTS[preset]}


def spending(used):
    tokens = (used.input_tokens, used.output_tokens, used.cache_read_tokens)
    return (*tokens, used.cache_write_tokens, used.cost_usd, used.cost_basis)
