"""The built-in detectors."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pytest_bakeoff import hookimpl

if TYPE_CHECKING:
    from pytest_bakeoff.audit.detector import Detector


@hookimpl
def bakeoff_detectors() -> list[Detector]:
    # Every run loads this module, and only an audit needs these.
    from pytest_bakeoff.audit import (
        copies_of_fix,
        exact_strings,
        fairness,
        manifests,
        statement_leaks,
        vagueness,
    )
    from pytest_bakeoff.audit.detector import Detector

    return [
        Detector("solution-in-statement", "leak", statement_leaks.solution_in_statement),
        Detector("remedy-in-statement", "leak", statement_leaks.remedy_in_statement),
        Detector("pointer-to-fix", "leak", statement_leaks.pointer_to_fix),
        Detector("tests-in-statement", "leak", statement_leaks.hidden_tests_in_statement),
        Detector("fix-in-history", "leak", copies_of_fix.fix_in_history),
        Detector("fix-already-present", "leak", copies_of_fix.fix_already_present),
        Detector("thin-statement", "fairness", vagueness.thin_statement),
        Detector("missing-interface", "fairness", fairness.missing_interface),
        Detector("exact-message", "fairness", exact_strings.exact_message),
        Detector("private-details", "fairness", fairness.private_details),
        Detector("added-dependency", "fairness", manifests.added_dependency),
    ]
