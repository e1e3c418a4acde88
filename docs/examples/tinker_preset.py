"""A preset for an imaginary agent CLI, tinker, which reads a prompt and prints JSON Lines."""

from pytest_bakeoff import hookimpl
from pytest_bakeoff.agents.base import Launch, Usage
from pytest_bakeoff.agents.cli_preset import CliPreset, Transcript, count, of_type, option
from pytest_bakeoff.agents.providers import Provider
from pytest_bakeoff.agents.steps import StepLog
from pytest_bakeoff.agents.usage import json_documents, text_at, total_at


class Tinker(CliPreset):
    name = "tinker"
    program = "tinker"
    install = "uv tool install tinker"
    provider = Provider("api.tinker.example", keys=("TINKER_API_KEY",))
    litter = (".tinker/",)

    def invoke(self, assignment, account):
        argv = ["--json", *option("--model", assignment.config.model)]
        return Launch(argv, stdin=assignment.prompt)

    def read(self, assignment, finished):
        events = list(json_documents(finished.stdout))
        replies = of_type(events, "reply")
        errors = of_type(events[-1:], "error")
        return Transcript(
            Usage(count(replies, "tokens.in"), count(replies, "tokens.out")),
            answered=bool(replies),
            error=text_at(errors, "0.message"),
            status=total_at(errors, "status"),
        )

    def steps(self, assignment, finished):
        log = StepLog()
        for event in of_type(json_documents(finished.stdout), "reply", "tool"):
            if event["type"] == "reply":
                log.reply()
                log.say(text_at(event, "text"))
                log.usage(Usage(count([event], "tokens.in"), count([event], "tokens.out")))
            else:
                log.call(event["id"], event["name"], event["arguments"])
                log.result(event["id"], event["output"])
        return log.steps


@hookimpl
def bakeoff_presets():
    return [Tinker()]
