import os
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.plugin.conftest import NOOP, priced_agent
from tests.repositories import FIX_COMMAND

SERVE = """
import socket, sys
from execnet.gateway_base import get_execmodel
from execnet.script import socketserver
socketserver.execmodel = get_execmodel("thread")
socketserver.startserver(socket.socket(fileno=int(sys.argv[1])), loop=False)
"""


@contextmanager
def socket_worker(folder):
    """An xdist worker on loopback, with its own working folder and cache."""
    folder.mkdir()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        process = subprocess.Popen(
            [sys.executable, "-c", SERVE, str(listener.fileno())],
            cwd=folder,
            env={**os.environ, "BAKEOFF_CACHE": str(folder / "cache")},
            pass_fds=[listener.fileno()],
        )
        try:
            yield f"--tx=socket=127.0.0.1:{listener.getsockname()[1]}"
        finally:
            process.kill()
            process.wait()


def test_socket_workers_that_share_nothing_give_the_same_results_as_a_local_run(project, tmp_path):
    project.agents(priced_agent("a", 1, FIX_COMMAND), NOOP)
    files = [f"--bakeoff={project.path}/tasks.jsonl", f"--agents={project.path}/agents.json"]
    assert project.run("--bakeoff-trials=2").ret == 0
    with ExitStack() as stack:
        workers = [stack.enter_context(socket_worker(tmp_path / name)) for name in "ab"]
        arguments = ["--bakeoff-results=out.jsonl", "--bakeoff-trials=2", *files, "-d", *workers]
        assert project.pytester.runpytest_subprocess(*arguments, timeout=120).ret == 0

    def comparable(result):
        varying = {"label", "finished_at", "agent_seconds", "trial_seconds", "artifacts"}
        patch = Path(result["artifacts"], "patch.diff").read_text()
        return repr([patch, *(item for item in result.items() if item[0] not in varying)])

    results = list(map(comparable, project.results()))
    assert sorted(results[:4]) == sorted(results[4:])
    for name in "ab":
        assert (tmp_path / name / "cache/templates").is_dir()
        assert not list((tmp_path / name).rglob("*.db"))
