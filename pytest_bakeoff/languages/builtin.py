"""Registers the languages that come with the package."""

from __future__ import annotations

from pytest_bakeoff import hookimpl
from pytest_bakeoff.languages.javascript.language import javascript_language
from pytest_bakeoff.languages.language import Language
from pytest_bakeoff.languages.other import OTHER_LANGUAGES
from pytest_bakeoff.languages.python.language import python_language
from pytest_bakeoff.languages.python.runner.pytest_runner import PytestRunner

# The runner of a task whose environment names none.
DEFAULT_RUNNER = PytestRunner.name


@hookimpl
def bakeoff_languages() -> list[Language]:
    return [*OTHER_LANGUAGES, python_language(), javascript_language()]
