"""Clock time, processor time and memory of some work."""

import os
import subprocess
import sys
import time
from typing import NamedTuple

BAKEOFF = [sys.executable, "-m", "pytest_bakeoff"]
PYTEST = [sys.executable, "-m", "pytest"]


class Cost(NamedTuple):
    clock: float
    # With that of every process that it started. It varies far less on a busy machine.
    processor: float
    # Of the largest process; known only for a command.
    megabytes: float = 0


def cost_of(work):
    began, before = time.perf_counter(), sum(os.times()[:4])
    work()
    return Cost(time.perf_counter() - began, sum(os.times()[:4]) - before)


def cost_of_command(command, codes=(0,), **options):
    began = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(list(map(str, command)), **quiet, **options) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if (code := os.waitstatus_to_exitcode(status)) not in codes:
        raise subprocess.CalledProcessError(code, command)
    unit = 2**20 if sys.platform == "darwin" else 2**10
    return Cost(
        time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / unit
    )


def best(times, *measures):
    """The least cost of each, taken in turns so that all meet the same disturbances."""
    rounds = [[measure() for measure in measures] for _ in range(times)]
    return [Cost(*map(min, zip(*costs, strict=True))) for costs in zip(*rounds, strict=True)]
