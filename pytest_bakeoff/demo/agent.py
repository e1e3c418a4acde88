"""A scripted stand-in for a coding agent: agent.py PLAYBOOK MODEL PROMPT

The playbook has the edit that fixes each bug, and the model decides whether it is made.
This file is copied out of the package, so it uses the standard library only.
"""

import json
import os
import sys
from pathlib import Path


def finds_fix(model: str, bug_number: int) -> bool:
    if model == "hasty":  # Two times in three on some bugs, and once on the others.
        return (int(os.environ["TURN"]) + bug_number) % 3 > bug_number % 2
    return model == "careful" or (model == "careful-mini" and bug_number == 0)


def main(playbook: str, model: str, prompt: str) -> None:
    read, written = prompt, "I looked, and found nothing to change."
    for number, play in enumerate(json.loads(Path(playbook).read_text())):
        if play["symptom"] in prompt and finds_fix(model, number):
            source = Path(play["path"])
            read += source.read_text()
            written = source.read_text().replace(play["fault"], play["fix"])
            source.write_text(written)
    # A character stands for a token.
    print(json.dumps({"usage": {"input": len(read), "output": len(written)}}))


if __name__ == "__main__":
    main(*sys.argv[1:])
