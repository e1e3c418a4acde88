"""Write an agents.json for the agent programs on PATH, with the two free controls.

example:
  bakeoff init && bakeoff doctor
"""

from __future__ import annotations

import argparse
import json
import os
import sys
from pathlib import Path

from pytest_bakeoff.agents.cli_preset import CliPreset
from pytest_bakeoff.cli.arguments import file_path
from pytest_bakeoff.errors import InputError
from pytest_bakeoff.formats.agents import AgentConfig
from pytest_bakeoff.formats.text import printable
from pytest_bakeoff.formats.writing import replace_file
from pytest_bakeoff.registry import Registry
from pytest_bakeoff.sandbox.installations import which

# For a program that has no model of its own: the first for which there is a key.
_MODELS = {
    "anthropic": "claude-sonnet-4-6",
    "openai": "gpt-5.5",
    "gemini": "gemini-2.5-pro",
    "openrouter": "anthropic/claude-sonnet-4.6",
    "deepseek": "deepseek-chat",
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o",
        "--output",
        type=file_path,
        default=Path("agents.json"),
        metavar="FILE",
        help="the file to write (default: agents.json)",
    )
    parser.add_argument("--force", action="store_true", help="replace the file if it exists")


def run(arguments: argparse.Namespace) -> int:
    path: Path = arguments.output
    if os.path.isfile(path) and not arguments.force:
        raise InputError(f"{path} already exists. Name another file with -o, or add --force.")
    presets: dict[str, CliPreset] = {}
    for preset in Registry().presets.values():
        if isinstance(preset, CliPreset):
            presets.setdefault(preset.program, preset)
    entries = [{"name": name, "preset": name} for name in ("gold", "noop")]
    notes = []
    for preset in (preset for program, preset in presets.items() if which(program)):
        config = _config(preset)
        entry = {"name": config.name, "preset": preset.name}
        entries.append({**entry, "model": config.model} if config.model else entry)
        notes.append(f"{preset.name}: {preset.problem(config, path.parent) or 'ready'}")
    replace_file(path, ["[", ",\n ".join(map(json.dumps, entries)), "]\n"])
    if not notes:
        notes = [f'None of {", ".join(presets)} is on PATH. Install one, or add a "command".']
    closing = f"Wrote {path}. Choose the models in it, and check it with `bakeoff doctor`."
    print(printable("\n".join([*notes, closing])), file=sys.stderr)
    return 0


def _config(preset: CliPreset) -> AgentConfig:
    if preset.provider:
        return AgentConfig(name=preset.name, preset=preset.name)
    models = (f"{preset.provider_names.get(by, by)}/{model}" for by, model in _MODELS.items())
    configs = [AgentConfig(name=preset.name, preset=preset.name, model=model) for model in models]
    return next((config for config in configs if not preset.account(config).problem), configs[0])
