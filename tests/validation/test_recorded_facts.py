"""What was true when a task was validated or audited is recorded in it, and counts afterwards."""

import msgspec

from pytest_bakeoff.audit.auditor import Auditor
from pytest_bakeoff.formats.records import to_dict
from pytest_bakeoff.formats.settings import Settings
from pytest_bakeoff.preparation.harness import Harness
from pytest_bakeoff.validation.validator import validate
from tests.repositories import FIX_COMMAND
from tests.trials import SingleTaskRun


def test_a_task_keeps_the_time_limit_that_it_was_validated_with(calculator, tmp_path):
    task = validate(calculator.task(), Harness(settings=Settings(test_timeout=3600)))
    elsewhere = Settings(test_timeout=0.01)
    with SingleTaskRun(calculator, tmp_path, settings=elsewhere, **to_dict(task)) as task_run:
        assert task_run.result(FIX_COMMAND).outcome == "resolved"


def test_an_audit_lapses_when_the_solution_is_replaced(calculator):
    task = calculator.task()
    task.audit = Auditor(Harness()).audit(task)
    changed = msgspec.structs.replace(
        task, solution_patch=task.solution_patch.replace("+ b", "* b")
    )
    assert (task.is_audited, changed.is_audited) == (True, False)
    assert changed.digest() == task.digest()
