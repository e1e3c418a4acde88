"""Stored trajectories for tests to show."""

import json


def step(number, message="Let me run the tests.", tool="Bash", command="pytest -q", output="ok"):
    call = {"tool_call_id": "1", "function_name": tool, "arguments": {"command": command}}
    return {
        "step_id": number,
        "source": "agent",
        "message": message,
        "tool_calls": [call],
        "observation": {"results": [{"source_call_id": "1", "content": output}]},
        "metrics": {"prompt_tokens": 1000 * number, "completion_tokens": 50},
    }


def write_trajectory(folder, steps, **fields):
    about = {"schema_version": "ATIF-v1.7", "agent": {"name": "scripted", "version": "1"}}
    (folder / "trajectory.json").write_text(json.dumps(about | fields | {"steps": steps}))
