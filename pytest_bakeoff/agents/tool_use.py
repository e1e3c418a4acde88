"""Finding the MCP server or the skill that a tool call used."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping

from pytest_bakeoff.agents.usage import text_at, values_at
from pytest_bakeoff.formats.trajectory import ToolCall

_SKILL_TOOL = re.compile(r"(?i)((activate|use|load)_?)?skills?")
# A tool that only names a file, or changes it, does not read it.
_NOT_READING = re.compile(r"(?i)write|edit|patch|replace|change|glob|todo|plan")


def server_of(call: ToolCall, servers: Collection[str], prefix: str) -> str | None:
    """Return the server whose tool was called. ``prefix`` starts the names of a server's tools."""
    if call.extra and call.extra.mcp_server:
        return call.extra.mcp_server
    name = plain_name(call.function_name)
    matching = [each for each in servers if name.startswith(plain_name(prefix.format(server=each)))]
    return max(matching, key=len, default=None)


def skill_of(call: ToolCall, skills: Mapping[str, str], *, has_failed: bool) -> str | None:
    """Return the skill that a call loaded, by a tool for skills or by reading its SKILL.md.

    ``skills`` has the names of the agent's own, by their folders.
    """
    if call.extra and call.extra.skill:
        return call.extra.skill
    if _SKILL_TOOL.fullmatch(call.function_name):
        names = (text_at(call.arguments, key) for key in ("skill", "name", "command"))
        name = next(filter(None, names), "").removeprefix("/")
        if has_failed or not name:
            return None
        return name if name in skills.values() else skills.get(name, name)
    if _NOT_READING.search(call.function_name):
        return None
    values = [*call.arguments.values(), *values_at(call.arguments, "*.*")]
    arguments = "\n".join(value for value in values if isinstance(value, str))
    return next(
        (
            name
            for folder, name in skills.items()
            if re.search(rf"(?<![\w.-]){re.escape(folder)}/SKILL\.md", arguments)
        ),
        None,
    )


def plain_name(name: str) -> str:
    """Return a name as it is in any CLI, each of which replaces other characters."""
    return re.sub(r"[^A-Za-z0-9]", "_", name)
