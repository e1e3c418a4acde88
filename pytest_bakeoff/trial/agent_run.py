"""Starts an agent in a job's folder, and reads its cost and how it ended."""

from __future__ import annotations

import random
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace

from pytest_bakeoff.agents.agent import Agent
from pytest_bakeoff.agents.base import Assignment, Failure, Usage
from pytest_bakeoff.agents.error_tail import never_started
from pytest_bakeoff.agents.proxy_evidence import check_against_replies
from pytest_bakeoff.agents.usage import priced, read_usage
from pytest_bakeoff.errors import DiskFullError
from pytest_bakeoff.formats.agents import AgentConfig
from pytest_bakeoff.preparation.job_folder import JobFolder
from pytest_bakeoff.sandbox.base import Finished, Sandbox
from pytest_bakeoff.trial.redaction import Redactor, secrets_of
from pytest_bakeoff.trial.trajectory import RecordedTrajectory, record_trajectory
from pytest_bakeoff.workspace.disk_space import MEGABYTE, reserve_space, watching_disk

# Held while the agent works, so that its work can be saved even if the disk fills.
_RESERVE = 2 * MEGABYTE
_LONGEST_WAIT = 300


@dataclass(frozen=True)
class AgentRun:
    """The output and the cost of one start of an agent, with secrets redacted."""

    finished: Finished
    usage: Usage
    refused: list[str]
    redactor: Redactor
    # Set if the disk filled while the agent worked.
    full_disk: DiskFullError | None
    trajectory: RecordedTrajectory


def assign(
    agent: Agent, job_folder: JobFolder, prompt: str, solution: str | None = None
) -> Assignment:
    """Write the prompt into the job's folder, and return the agent's inputs."""
    prompt_file = job_folder.io_dir / "prompt.md"
    prompt_file.write_bytes(prompt.encode())
    return Assignment(
        config=agent.config,
        config_folder=agent.folder,
        prompt=prompt,
        prompt_file=prompt_file,
        checkout=job_folder.checkout,
        home=job_folder.home,
        solution=solution if agent.preset.needs_solution else None,
        mcp_servers=agent.mcp_servers,
        own_files=agent.files.paths,
    )


def run_agent(
    agent: Agent,
    assignment: Assignment,
    job_folder: JobFolder,
    sandbox: Sandbox,
    services: AbstractContextManager[object] | None = None,
) -> AgentRun:
    """Run the agent in the sandbox. ``services`` is closed as soon as it ends."""
    config, preset = agent.config, agent.preset
    # The trajectory names it. It is queried now, since a failure afterwards would lose paid work.
    agent.version()
    launch = preset.launch(assignment)
    variables = {**launch.variables, **agent.variables()}
    job = job_folder.job(launch.argv, variables, config.timeout, agent.wanted_paths)
    access = replace(job.access, hosts=agent.hosts(), proxied=True)
    job = replace(job, access=access, limits=config.limits, stdin=launch.stdin.encode())
    finished, full_disk = None, None
    try:
        with (
            reserve_space(job_folder.path, _RESERVE),
            watching_disk(job_folder.path, job.limits.memory_mb),
            services or nullcontext(),
        ):
            finished = sandbox.run(job)
    except DiskFullError as error:
        if finished is None:
            raise
        full_disk = error
    redactor = Redactor([*launch.secrets, *secrets_of(agent)])
    usage = priced(
        read_usage(finished.stdout, finished.stderr, config.usage)
        if config.usage
        else preset.usage(assignment, finished),
        config.price_per_1k,
        cut_short=bool(finished.exceeded or finished.truncated),
    )
    trajectory = record_trajectory(agent, assignment, finished, usage, redactor)
    finished = replace(
        finished, stdout=redactor.text(finished.stdout), stderr=redactor.text(finished.stderr)
    )
    refused = [
        redactor.text(host)
        for host in finished.refused
        if host.rpartition(":")[0] not in preset.idle_hosts
    ]
    return AgentRun(finished, usage, refused, redactor, full_disk, trajectory)


def failure_of(
    agent: Agent, assignment: Assignment, run: AgentRun, *, changed_files: bool
) -> Failure | None:
    """Return what may have cut the agent's work short through no fault of its own, or None."""
    failure = check_against_replies(
        agent.preset.failure(assignment, run.finished),
        run.finished,
        agent.preset.hosts(agent.config),
        changed_files=changed_files,
    )
    if failure or changed_files or run.usage.output_tokens or run.usage.cost_usd:
        return failure
    return never_started(run.finished)


def retry_delay(config: AgentConfig, retry: int) -> float:
    """Return the seconds to wait before a retry, counted from 0."""
    return float(min(config.retry_wait * 2**retry, _LONGEST_WAIT) * random.uniform(1, 1.25))
