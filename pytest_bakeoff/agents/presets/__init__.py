"""Presets for well-known agent CLIs, one module each."""

from __future__ import annotations

from pytest_bakeoff import hookimpl
from pytest_bakeoff.agents.base import Preset
from pytest_bakeoff.agents.presets.aider import Aider
from pytest_bakeoff.agents.presets.claude_code import ClaudeCode
from pytest_bakeoff.agents.presets.cline import Cline
from pytest_bakeoff.agents.presets.codex import Codex
from pytest_bakeoff.agents.presets.copilot import Copilot, CopilotAlias
from pytest_bakeoff.agents.presets.gemini_cli import GeminiCli, GeminiCliAlias
from pytest_bakeoff.agents.presets.mini_swe_agent import MiniSweAgent
from pytest_bakeoff.agents.presets.opencode import Opencode
from pytest_bakeoff.agents.presets.pi import Pi
from pytest_bakeoff.agents.presets.qwen_code import QwenCode, QwenCodeAlias


@hookimpl
def bakeoff_presets() -> list[Preset]:
    return [
        ClaudeCode(),
        Codex(),
        GeminiCli(),
        GeminiCliAlias(),
        Aider(),
        Opencode(),
        MiniSweAgent(),
        Copilot(),
        CopilotAlias(),
        QwenCode(),
        QwenCodeAlias(),
        Pi(),
        Cline(),
    ]
