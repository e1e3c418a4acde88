"""The presets on what the real CLIs printed and wrote. test_real_clis.py records that."""

import json
import os
import sys
from dataclasses import replace
from unittest import mock

import pytest

from pytest_bakeoff.agents import failures
from pytest_bakeoff.agents.usage import priced
from pytest_bakeoff.sandbox.base import Finished
from tests.agents import cases
from tests.agents.stand_ins import assign, load

every_preset = pytest.mark.parametrize("preset", cases.AGENTS)


class Replay:
    def __init__(self, folder, preset, case, edits=(), **overrides):
        text = (cases.RECORDINGS / f"{preset}-{case}.json").read_text()
        for old, new in edits:
            assert old in text
            text = text.replace(old, new)
        recording = json.loads(text)
        self.agent = load(folder, **{"preset": preset, **cases.AGENTS[preset], **overrides})
        self.assignment = assign(self.agent)
        self.files = [folder / "job" / name for name in recording["files"]]
        for path, lines in zip(self.files, recording["files"].values(), strict=True):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text("\n".join(lines))
        stdout, stderr = ("\n".join(recording.get(name, [])) for name in ("stdout", "stderr"))
        self.finished = Finished(recording["exit_code"], stdout, stderr, 1)

    @property
    def spending(self):
        usage = self.agent.preset.usage(self.assignment, self.finished)
        prices, stopped = self.agent.config.price_per_1k, bool(self.finished.exceeded)
        return cases.spending(priced(usage, prices, cut_short=stopped))

    @property
    def failure(self):
        return self.agent.preset.failure(self.assignment, self.finished)


@every_preset
def test_a_whole_run_has_the_mocks_tokens_and_the_right_cost(tmp_path, preset):
    replay = Replay(tmp_path, preset, "resolved")
    assert (replay.spending, replay.failure) == (cases.WHOLE_RUN[preset], None)


@every_preset
@pytest.mark.parametrize("status", cases.FAILURES)
def test_a_refusal_is_the_providers_failure(tmp_path, preset, status):
    assert Replay(tmp_path, preset, status).failure == cases.FAILURES[status]


@every_preset
def test_what_was_spent_before_a_rate_limit_counts(tmp_path, preset):
    assert Replay(tmp_path, preset, 429).spending == cases.BEFORE_THE_RATE_LIMIT[preset]


@pytest.mark.parametrize("preset", ["claude-code", "codex", "gemini-cli", "opencode"])
def test_a_model_that_talks_about_errors_has_not_failed(tmp_path, preset):
    talk = [("Done.", "API Error: 429 rate_limit_error, invalid x-api-key")]
    assert Replay(tmp_path, preset, "resolved", talk).failure is None


def test_an_error_that_aider_overcame_is_no_failure(tmp_path):
    replay = Replay(tmp_path, "aider", "resolved")
    stdout = "litellm.RateLimitError: Slow down.\n" + replay.finished.stdout
    replay.finished = replace(replay.finished, stdout=stdout)
    assert replay.failure is None


def test_a_full_context_window_is_the_agents_own_failure(tmp_path):
    edits = [("429", "400"), ("Slow down.", "prompt is too long")]
    assert Replay(tmp_path, "claude-code", 429, edits).failure is None


@every_preset
@pytest.mark.parametrize(
    ("message", "failure"),
    [
        ("You have reached your specified API usage limits.", failures.USAGE_LIMIT),
        ("You hit your spend cap.", failures.USAGE_LIMIT),
        ("API key expired. Please renew it.", failures.REFUSED_KEY),
        ("Your workspace is out of credits.", failures.NO_CREDIT),
        ("Something that nobody has seen before.", failures.API_ERROR),
        ("This model's maximum context length is 8192 tokens.", None),
    ],
)
def test_any_api_error_but_a_full_context_is_a_failure(tmp_path, preset, message, failure):
    replay = Replay(tmp_path, preset, 429)
    transcript = replay.agent.preset.read(replay.assignment, replay.finished)
    ended = replace(transcript, error=message, status=400)
    with mock.patch.object(type(replay.agent.preset), "read", return_value=ended):
        assert replay.failure == failure


def test_a_stopped_run_has_a_lower_bound(tmp_path):
    replay = Replay(tmp_path, "claude-code", "resolved", price_per_1k={"input": 1, "output": 0})
    stdout = replay.finished.stdout.rpartition("\n")[0]
    replay.finished = Finished(-15, stdout, "", 1, exceeded="time limit")
    assert (replay.spending[0], *replay.spending[4:]) == (2000, 2.74, "lower-bound")
    assert replay.failure is None


def test_a_guessed_cost_is_an_estimate(tmp_path):
    replay = Replay(tmp_path, "claude-code", "resolved", [('\\"list\\"', '\\"unknown\\"')])
    assert replay.spending[4:] == (0.008205, "estimate")


def test_the_zero_of_an_unpriced_model_is_unknown(tmp_path):
    replay = Replay(tmp_path, "opencode", "resolved", [("0.0041025", "0")], model="groq/unheard-of")
    assert replay.spending == (2000, 100, 600, 140, None, None)


def test_the_users_prices_override_the_clis(tmp_path):
    replay = Replay(tmp_path, "aider", "resolved", price_per_1k={"input": 1, "output": 10})
    assert replay.spending[4:] == (3, "estimate")


def test_without_prices_the_cost_is_unknown(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "genai_prices", None)
    assert Replay(tmp_path, "codex", 429, price_per_1k=None).spending[4:] == (None, None)


def test_list_prices_are_the_base_rates_however_long_the_run(tmp_path):
    prices = pytest.importorskip("genai_prices")

    def one_call(**tokens):
        return float(prices.calc_price(prices.Usage(**tokens), "gemini-2.5-pro").total_price)

    edits = [("2600", "2000600"), ("2700", "2000700")]
    replay = Replay(tmp_path, "gemini-cli", "resolved", edits, price_per_1k=None, model=None)
    cost = 1000 * one_call(input_tokens=2000)
    cost += one_call(input_tokens=600, cache_read_tokens=600, output_tokens=100)
    assert replay.spending == (2_000_000, 100, 600, None, pytest.approx(cost), "estimate")


@pytest.mark.parametrize("preset", ["aider", "mini-swe-agent", "codex"])
@pytest.mark.parametrize("swap", ["link", "pipe", "folder link"])
def test_a_log_that_the_agent_replaced_is_not_read(tmp_path, preset, swap):
    replay = Replay(tmp_path, preset, "resolved")
    replay.finished = Finished(0, "", "", 1)
    assert replay.spending[0]
    path = replay.files[0].parent if swap == "folder link" else replay.files[0]
    moved = path.rename(tmp_path / "elsewhere")
    os.mkfifo(path) if swap == "pipe" else path.symlink_to(moved)
    assert replay.spending == (None,) * 6


@every_preset
@pytest.mark.parametrize("stdout", ["", '{"type": "result", "stats": 1, "item": []}\n[{"a": 1}]'])
def test_a_cli_that_fails_before_any_reply_is_not_scored(tmp_path, preset, stdout):
    agent = load(tmp_path, preset=preset, **cases.AGENTS[preset])
    finished = Finished(2, stdout, "unknown option --fast", 1)
    assert "(unknown option --fast)" in agent.preset.failure(assign(agent), finished).reason
    assert agent.preset.usage(assign(agent), finished).cost_usd is None


@pytest.mark.parametrize(
    ("message", "status", "failure"),
    [
        ("Your credit balance is too low", 400, failures.NO_CREDIT),
        ("insufficient_quota", 429, failures.NO_CREDIT),
        ("API key not valid. Please pass a valid API key.", 400, failures.REFUSED_KEY),
        ("Overloaded", 529, failures.OVERLOAD),
        ("unexpected status 404 Not Found", None, failures.NOT_FOUND),
        ("Connection error.", None, failures.UNREACHABLE),
        ("prompt is too long: 401429 tokens", None, None),
    ],
)
def test_a_providers_message_overrides_its_status(message, status, failure):
    assert failures.classify(message, status) == failure


def test_codexs_subagents_are_counted(tmp_path):
    replay = Replay(tmp_path, "codex", "resolved")
    replay.files[0].with_name("subagent.jsonl").write_text(replay.files[0].read_text())
    assert replay.spending == (4000, 200, 1200, 0, 0.01024, "estimate")


def test_a_subagent_without_a_log_makes_codexs_cost_a_lower_bound(tmp_path):
    replay = Replay(tmp_path, "codex", "resolved")
    spawned = json.dumps({"type": "item.completed", "item": {"receiver_thread_ids": ["helper"]}})
    replay.finished = replace(replay.finished, stdout=f"{spawned}\n{replay.finished.stdout}")
    assert replay.spending[4:] == (0.00512, "lower-bound")


@pytest.mark.parametrize(
    ("message", "ends_the_run"),
    [("The model returned an empty response.", True), ("Model response was truncated.", False)],
)
def test_geminis_error_is_read_from_its_last_error_event(tmp_path, message, ends_the_run):
    replay = Replay(tmp_path, "gemini-cli", "resolved")
    events = [{"type": "error", "message": message}, {"type": "result", "status": "error"}]
    finished = Finished(0, "\n".join(map(json.dumps, events)), "", 1)
    error = replay.agent.preset.read(replay.assignment, finished).error
    assert error == (message if ends_the_run else "")


def test_geminis_advice_to_compress_is_no_full_context(tmp_path):
    replay = Replay(tmp_path, "gemini-cli", "resolved")
    message = "The model returned no final response text. If your context window is near capacity"
    events = [{"type": "error", "message": message}, {"type": "result", "status": "error"}]
    stdout = "\n".join([replay.finished.stdout, *map(json.dumps, events)])
    replay.finished = replace(replay.finished, stdout=stdout)
    assert replay.failure == failures.API_ERROR
