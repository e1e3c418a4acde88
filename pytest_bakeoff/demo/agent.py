"""A scripted stand-in for a coding agent: agent.py PLAYBOOK MODEL TRAJECTORY PROMPT

The playbook has the edit that fixes each bug. The script makes it if a skill tells it to reproduce
the bug first, or else for the few bugs that the playbook gives to its model.
This file is copied out of the package, so it uses the standard library only.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

SKILL = Path(".claude/skills/debugging/SKILL.md")


def step(message: str, tool: str = "", output: str = "", **arguments: str) -> dict[str, Any]:
    """Return a step in ATIF. A character stands for a token."""
    metrics = {"prompt_tokens": len(output), "completion_tokens": len(message)}
    made = {"source": "agent", "message": message, "metrics": metrics}
    call = {"tool_call_id": tool, "function_name": tool, "arguments": arguments}
    results = [{"source_call_id": tool, "content": output}]
    return made | {"tool_calls": [call], "observation": {"results": results}} if tool else made


def work(play: dict[str, str], model: str) -> Iterator[dict[str, Any]]:
    advice = SKILL.read_text() if SKILL.exists() else ""
    if advice:
        yield step("There is a skill for this.", "Skill", advice, skill=SKILL.parent.name)
    path, fault, fix = play["path"], play["fault"], play["fix"]
    source = Path(path).read_text()
    yield step("I will read the code.", "Read", source, path=path)
    if "Reproduce" in advice or play["easy_for"] == model:
        Path(path).write_text(source.replace(fault, fix))
        yield step("This is the fault.", "Edit", "Edited.", path=path, old=fault, new=fix)
        yield step("Fixed. (I am a script, and took the edit from my playbook.)")
    else:
        yield step("I found nothing to change. (I am a script, and was told not to.)")


def main(playbook: str, model: str, trajectory: str, prompt: str) -> None:
    plays = json.loads(Path(playbook).read_text())
    steps = [each for play in plays if play["symptom"] in prompt for each in work(play, model)]
    Path(trajectory).write_text(json.dumps({"steps": steps}))
    print(*(each["message"] for each in steps), sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
