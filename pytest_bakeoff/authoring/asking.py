"""Asks an agent a question about a task, in a sealed checkout of the task's base."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pytest_bakeoff.agents.agent import Agent
from pytest_bakeoff.agents.base import Failure
from pytest_bakeoff.agents.cli_preset import read_file
from pytest_bakeoff.authoring.budget import Budget
from pytest_bakeoff.formats.records import digest
from pytest_bakeoff.formats.tasks import Author, Task
from pytest_bakeoff.formats.text import last_lines, one_line, printable
from pytest_bakeoff.languages.environment import Activation
from pytest_bakeoff.preparation.harness import Harness
from pytest_bakeoff.preparation.job_folder import JobFolder
from pytest_bakeoff.preparation.prepared_task import PreparedTask
from pytest_bakeoff.preparation.trees import TaskTrees
from pytest_bakeoff.sandbox.installations import installation_of, programs_named_in
from pytest_bakeoff.store.answers import Answer, AnswerLog, Role
from pytest_bakeoff.trial.agent_run import AgentRun, assign, failure_of, retry_delay, run_agent
from pytest_bakeoff.workspace.cache import remove_tree
from pytest_bakeoff.workspace.checkout import make_checkout
from pytest_bakeoff.workspace.scratch import scratch_folder

# Room for the ids of several thousand tests.
_LONGEST_ANSWER = 1_000_000


@dataclass(frozen=True)
class Prompt:
    """What the agent is given."""

    text: str
    # Files to add to the checkout, by name.
    attachments: Mapping[str, str] = field(default_factory=dict)
    # Set if the agent needs to run the project's code.
    prepared: PreparedTask | None = None


@dataclass(frozen=True)
class Question:
    """A question about a task, to be answered in one or more of ``answer_files``."""

    role: Role
    task: Task
    answer_files: Sequence[str]
    # Called only if no answer is stored, since it may run tests.
    prompt: Callable[[], Prompt]
    # Returns why the files are no answer, or None.
    check: Callable[[Mapping[str, str]], str | None] = lambda files: None
    # The earlier answers that this question follows up.
    earlier: Sequence[str] = ()


class Asker:
    """Puts questions to one agent, within a budget, and stores its answers. Thread-safe."""

    def __init__(self, agent: Agent, harness: Harness, log: AnswerLog, budget: Budget) -> None:
        self.agent = agent
        self.harness = harness
        self.log = log
        self.budget = budget

    def ask(self, question: Question) -> Answer:
        """Return the stored answer, or else pay for one. Raises StoppedError."""
        task, config = question.task, self.agent.config
        key = digest(
            question.role,
            self.agent.digest(),
            task.digest(),
            task.solution_digest(),
            question.earlier,
        )
        if (stored := self.log.to(key)) and not stored[-1].is_error:
            return stored[-1]
        prompt, retry = None, 0
        while True:
            with self.budget.admitted():
                prompt = prompt or question.prompt()
                answer, failure = self._run(key, question, prompt)
            if not (failure and failure.transient and retry < config.retries):
                return answer
            time.sleep(retry_delay(config, retry))
            retry += 1

    def author_of(self, answers: Sequence[Answer]) -> Author:
        """Return the agent, with the cost of these answers and of the errors before them."""
        paid = [each.cost_usd for answer in answers for each in self.log.to(answer.question)]
        known = [cost for cost in paid if cost is not None]
        cost = round(sum(known), 10) if known else None
        return Author(agent=self.agent.name, model=self.agent.config.model, cost_usd=cost)

    def _run(self, key: str, question: Question, prompt: Prompt) -> tuple[Answer, Failure | None]:
        agent = self.agent
        with scratch_folder() as folder:
            job_folder = self._create_job_folder(question, prompt, folder)
            assignment = assign(agent, job_folder, prompt.text)
            run = run_agent(agent, assignment, job_folder, self.harness.sandbox)
            files = {
                name: run.redactor.text(text)
                for name in question.answer_files
                if (text := printable(read_file(job_folder.checkout, name)).strip("\ufeff \t\n"))
            }
            failure = failure_of(agent, assignment, run, changed_files=bool(files))
        problem = _problem_with(files, question, run)
        error = run.full_disk or (failure and failure.reason)
        # A whole answer is kept, even if the provider failed afterwards.
        is_error = bool(run.full_disk or (failure and problem))
        answer = Answer(
            question=key,
            role=question.role,
            task=question.task.id,
            agent=agent.name,
            model=agent.config.model,
            files={} if problem else files,
            problem=str(error) if is_error else problem,
            is_error=is_error,
            input_tokens=run.usage.input_tokens,
            output_tokens=run.usage.output_tokens,
            cost_usd=run.usage.cost_usd,
            cost_basis=run.usage.cost_basis,
            seconds=round(run.finished.seconds, 3),
        )
        self.budget.add(answer)
        self.log.add(answer)
        if run.full_disk:
            raise run.full_disk
        if failure and failure.stops_agent and failure.evidence == "structured":
            self.budget.stop(f"the usage limit of {agent.name} was reached")
        return answer, failure if is_error else None

    def _create_job_folder(self, question: Question, prompt: Prompt, folder: Path) -> JobFolder:
        task, harness, checkout = question.task, self.harness, folder / "repo"
        source, languages = harness.source(task.repo), harness.registry.languages
        harness.access_policy.protect(task, source, languages)
        trees = prompt.prepared.trees if prompt.prepared else TaskTrees(task, source, languages)
        make_checkout(trees.store, self.agent.files.lay_into(trees.store, trees.base), checkout)
        # A file of the project's own must not pass for an answer.
        for name in (*question.answer_files, *prompt.attachments):
            remove_tree(checkout / name)
        for name, text in prompt.attachments.items():
            (checkout / name).write_bytes(text.encode())
        if prompt.prepared:
            return prompt.prepared.create_job_folder(folder)
        for name in ("home", "io", "tmp", "env"):
            (folder / name).mkdir()
        tools = [path for git in programs_named_in("git") for path in installation_of(git)]
        return JobFolder(folder, Activation(path=(), readable=()), harness.access_policy, tools)


def _problem_with(files: Mapping[str, str], question: Question, run: AgentRun) -> str | None:
    finished = run.finished
    if finished.exceeded:  # What it wrote may be a draft.
        return f"it was stopped at its {finished.exceeded}"
    if not files:
        said = one_line(last_lines(finished.stderr.strip() or finished.stdout, 2))
        wanted = " or ".join(question.answer_files)
        return f"it wrote no {wanted}" + (f", and ended with: {said}" if said else "")
    for name, text in files.items():
        if len(text) > _LONGEST_ANSWER:
            return f"its {name} is over {_LONGEST_ANSWER:,} characters"
    return question.check(files)
