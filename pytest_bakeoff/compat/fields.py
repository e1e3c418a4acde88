"""Gives renamed fields the names that they had in release 0.1.0. Importing it is enough."""

from __future__ import annotations

from functools import wraps
from typing import Any

from pytest_bakeoff.languages.runner import Selection
from pytest_bakeoff.languages.signed_report import SignedReport
from pytest_bakeoff.languages.suite_run import SuiteRun
from pytest_bakeoff.sandbox.base import Job


def _alias_attribute(cls: type, old: str, new: str) -> None:
    alias = property(lambda self: getattr(self, new), lambda self, value: setattr(self, new, value))
    setattr(cls, old, alias)


def _alias_field(cls: type[Any], old: str, new: str) -> None:
    """Accept the old name as an attribute, and as an argument of the constructor."""
    initialize = cls.__init__

    @wraps(initialize)
    def with_old_name(self: object, *args: object, **keywords: object) -> None:
        if old in keywords:
            keywords[new] = keywords.pop(old)
        initialize(self, *args, **keywords)

    cls.__init__ = with_old_name
    _alias_attribute(cls, old, new)


_alias_field(Job, "patience", "idle_timeout")
_alias_field(Selection, "decisive", "hidden_tests")
_alias_attribute(SignedReport, "write_orders", "write_params")
_alias_attribute(SuiteRun, "planted", "canaries")
