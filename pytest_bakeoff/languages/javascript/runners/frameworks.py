"""Describes the command line of each JavaScript test framework. Its probe handles the rest."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Framework:
    """How one test framework is started, and how canary tests call it."""

    name: str
    # How a person starts it.
    command: str
    # Patterns of flags: those whose value is the next word, and those that would stop, repeat,
    # distribute or filter a run, or change its output.
    with_value: str
    unwanted: str
    # JavaScript for its describe, it, test and expect, and for a promise of its chai.
    interface: str
    chai: str = 'import("chai")'
    # How to evaluate text. A direct eval sees the file's own require and import.
    evaluate: str = "eval"
    # Whether it gets the script's file arguments unchanged, and chooses the files itself.
    finds_files: bool = False

    def split_arguments(self, arguments: Sequence[str]) -> tuple[list[str], list[str]]:
        """Split a script's arguments into the options to keep and the file patterns."""
        options: list[str] = []
        patterns: list[str] = []
        words = iter(arguments)
        for word in words:
            if not word.startswith("-"):
                (options if self.finds_files else patterns).append(word)
                continue
            flag, equals, _ = word.partition("=")
            has_value = not equals and re.fullmatch(self.with_value, flag)
            option = [word, next(words, "")] if has_value else [word]
            options += [] if re.fullmatch(self.unwanted, flag) else option
        return options, patterns


NODE_TEST = Framework(
    "node-test",
    command="node --test",
    with_value=r"-[rC]|--(require|import|(experimental-)?loader|conditions|env-file|disable-warning"
    r"|test-(reporter.*|concurrency|timeout|.*-pattern|shard|coverage-.*|isolation))",
    unwanted=r"--(watch.*|test|test-(?!force-exit|timeout|skip).*|experimental-test-(cov|iso).*)",
    interface='process.getBuiltinModule("node:test")',
)
JEST = Framework(
    "jest",
    command="npx jest",
    with_value=r"-[ctw]|--(config|env|rootDir|roots|preset|(selectP|ignoreP|p)rojects|setupFiles.*"
    r"|test(Environment.*|Match|Regex|Timeout|Runner|NamePattern|Path.*|ResultsProcessor)|shard"
    r"|maxWorkers|reporters|outputFile|coverage[A-Z].*|collectCoverageFrom|changedSince)",
    unwanted=r"-[btwiuo]|--(no-)?(bail|watch.*|(collectC|c)overage.*|maxWorkers|runInBand|ci|shard"
    r"|reporters|json|outputFile|test(NamePattern|PathPatterns?|ResultsProcessor)|updateSnapshot"
    r"|onlyChanged|changedSince|colors?|notify|forceExit|detectOpenHandles|passWithNoTests)",
    interface='typeof it === "function" ? globalThis : require("@jest/globals")',
    chai='(async () => require("chai"))()',
)
VITEST = Framework(
    "vitest",
    command="npx vitest run",
    with_value=r"-[crt]|--(config|root|dir|mode|environment|pool|project|workspace|exclude|reporter"
    r"|outputFile|bail|retry|shard|testNamePattern|(test|hook)-?[tT]imeout|m(ax|in)-?[wW]orkers"
    r"|coverage\.(provider|reporter|include|exclude))",
    unwanted=r"-[twu]|--(no-)?(run|watch|ui|update|coverage.*|typecheck.*|reporter|outputFile.*|bail"
    r"|retry|shard|changed|testNamePattern|m(ax|in)-?[wW]orkers|allowOnly|passWithNoTests)",
    interface="__vitest_index__",
    chai="Promise.resolve(__vitest_index__)",
    evaluate="globalThis.eval",
)
MOCHA = Framework(
    "mocha",
    command="npx mocha",
    finds_files=True,
    with_value=r"-[RO]|--(reporter(-options?)?|retries)",
    unwanted=r"-[ROwbp]|--(reporter(-options?)?|retries|watch|bail|parallel|inspect.*)",
    interface="globalThis.it ? { describe, it, test: it } : { describe: suite, it: test, test }",
)
