"""Replaces one tool's part of a configuration file that several tools share."""

from __future__ import annotations

import re


def replace_tool_table(text: str, source: str, tool: str) -> str:
    """Return a TOML document with the ``[tool.NAME]`` of ``source``, or none if that has none."""
    import tomlkit  # Slow to import.

    document = tomlkit.parse(text)
    document.get("tool", {}).pop(tool, None)
    if (table := tomlkit.parse(source).unwrap().get("tool", {}).get(tool)) is not None:
        document.setdefault("tool", tomlkit.table(is_super_table=True))[tool] = table
    return document.as_string()


def replace_ini_section(text: str, source: str, name: str) -> str:
    """Return an ini file with the section ``name`` of ``source``, or none if that has none."""
    section = re.compile(rf"^\[{re.escape(name)}\].*?(?=^\[|\Z)", re.MULTILINE | re.DOTALL)
    return "\n".join([section.sub("", text), *section.findall(source)])
