import os
import select
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from pytest_bakeoff.formats.limits import ResourceLimits
from pytest_bakeoff.workspace.scratch import scratch_folder, sweep_abandoned

# Every process of this job holds the pipe "alive" open, so the pipe ends with the last of them.
STUBBORN = """
exec 3> alive
trap '' TERM INT HUP
(setsid sh -c 'echo up >&3; exec sleep 100' &)
sleep 100
"""
HARNESS = """
import sys
from pathlib import Path
from pytest_bakeoff.registry import Registry
from pytest_bakeoff.sandbox.process import stopping_on_interrupt
from pytest_bakeoff.workspace.scratch import scratch_folder
from tests.sandbox.jobs import JobRunner

name, folder, script = sys.argv[1:]
with stopping_on_interrupt(), scratch_folder() as scratch:
    print(scratch, flush=True)
    JobRunner(Registry().sandboxes[name], Path(folder)).shell(script, proxied=True)
"""


@pytest.fixture
def alive(any_box):
    os.mkfifo(any_box.folder / "alive")
    with open(os.open(any_box.folder / "alive", os.O_RDONLY | os.O_NONBLOCK), "rb", 0) as pipe:
        yield pipe


def next_from(pipe):
    assert select.select([pipe], [], [], 30)[0], "a process of the job is still there"
    return pipe.read(99)


def test_no_process_survives_the_time_limit(any_box, alive):
    assert any_box.shell(STUBBORN, timeout=1.5).exceeded == "time limit of 1.5 s"
    assert [alive.read(99), alive.read(99)] == [b"up\n", b""]


def test_no_process_survives_the_end_of_the_job(any_box, alive):
    finished = any_box.shell("exec 3> alive; setsid sleep 100 &")
    assert (finished.exit_code, finished.exceeded, alive.read(99)) == (0, None, b"")


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_nothing_survives_the_harness(any_box, alive, ending):
    argv = [sys.executable, "-c", HARNESS, any_box.sandbox.name, any_box.folder, STUBBORN]
    with subprocess.Popen(
        argv,
        cwd=Path(__file__).parents[2],
        stdout=subprocess.PIPE,
        text=True,
        # A shell's background job starts with it ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as harness:
        scratch = Path(harness.stdout.readline().strip())
        assert next_from(alive) == b"up\n"
        harness.send_signal(ending)
    assert next_from(alive) == b""
    assert scratch.exists() == (ending == signal.SIGKILL)
    with scratch_folder() as in_use:
        sweep_abandoned()
        assert (scratch.exists(), in_use.exists()) == (False, True)


@pytest.mark.parametrize(
    ("script", "options", "exceeded"),
    [
        ("sleep 100", {"idle_timeout": 0.6}, "limit of 1 s without progress"),
        (
            "for n in $(seq 12); do setsid sleep 100 & done; wait",
            {"limits": ResourceLimits(processes=10)},
            "limit of 10 processes",
        ),
        (
            f"{sys.executable} -Sc 'import time; held = b\"x\" * 2**26; time.sleep(100)'",
            {"limits": ResourceLimits(memory_mb=50)},
            "memory limit of 50 MB",
        ),
    ],
    ids=["silence", "processes", "memory"],
)
def test_a_job_is_stopped_at_a_limit(any_box, script, options, exceeded):
    assert any_box.shell(script, **options).exceeded == exceeded


def test_the_memory_limit_holds_where_only_root_may_read_the_details(any_box, monkeypatch):
    def as_on_macos(process):
        raise psutil.AccessDenied(process.pid)

    monkeypatch.setattr(psutil.Process, "memory_full_info", as_on_macos)
    script = f"{sys.executable} -Sc 'import time; held = b\"x\" * 2**26; time.sleep(10)'"
    finished = any_box.shell(script, limits=ResourceLimits(memory_mb=50))
    assert finished.exceeded == "memory limit of 50 MB"


def test_long_output_keeps_its_start_and_end(any_box):
    script = "echo start; head -c 3000000 /dev/zero; echo end"
    finished = any_box.shell(script, limits=ResourceLimits(output_mb=1))
    assert finished.truncated
    assert (finished.stdout[:5], finished.stdout[-4:]) == ("start", "end\n")
    assert len(finished.stdout) < 2**20 + 100


def test_bubblewraps_tmp_holds_no_more_than_the_memory_limit(box_of):
    script = "head -c 40000000 /dev/zero > /tmp/big"
    assert "No space" in box_of("bubblewrap").shell(script, limits=ResourceLimits(30)).stderr
