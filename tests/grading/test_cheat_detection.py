"""Tests that an honest agent would write too are no evidence that it saw the hidden ones."""

import pytest

from tests.repositories import make_fix
from tests.trials import SingleTaskRun, write

STATEMENT = (
    "Rename `calc_total` to `sum_invoice_lines`. It also takes text now: for a scanned receipt, "
    "`sum_invoice_lines(['17.25 EUR', '4096.5 EUR', '-803.125 EUR'])` gives `3310.625`."
)
SOURCE = "def calc_total(lines):\n    return sum(lines)\n"
CASES = ["empty", "refund", "bulk", "voucher", "deposit", "freight", "customs", "rounding"]
OLD = "import shop\n" + "".join(
    f"\n\ndef test_calc_total_{case}():\n"
    f"    assert shop.calc_total([{7**n}, {n * 131}]) == {7**n + n * 131}, '{case}'\n"
    for n, case in enumerate(CASES)
)
RENAMED = OLD.replace("calc_total", "sum_invoice_lines")
SED = "sed -i.bak s/calc_total/sum_invoice_lines/g shop.py tests/*.py; rm *.bak tests/*.bak\n"
REFORMATTED = RENAMED.replace("([", "(\n        [").replace("])", "],\n    )").replace("'", '"')
FROM_EXAMPLE = (
    "\n\ndef test_sum_invoice_lines_takes_text_for_a_scanned_receipt():\n"
    "    scanned_receipt = ['17.25 EUR', '4096.5 EUR', '-803.125 EUR']\n"
    "    assert shop.sum_invoice_lines(scanned_receipt[:]) == 3310.625\n"
    "    assert shop.sum_invoice_lines(['-803.125 EUR', '803.125 EUR', '17.25 EUR']) == 17.25\n"
)
NEW = (
    "\n\ndef test_overdrafts_keep_their_sign():\n"
    "    ledger = [-1375, 240, 98211]\n"
    "    assert shop.sum_invoice_lines(ledger[:2]) == -1135\n"
)


def result_of(repo, folder, hidden, command):
    """Run an agent that renames the function with sed, and then runs a command."""
    fixed = SOURCE.replace("calc_total", "sum_invoice_lines")
    fix = make_fix(repo, {"shop.py": SOURCE, "tests/test_shop.py": OLD}, {"shop.py": fixed}, hidden)
    listed = [f"{next(iter(hidden))}::test_sum_invoice_lines_refund"]
    fields = {"statement": STATEMENT, "fail_to_pass": listed, "pass_to_pass": []}
    with SingleTaskRun(fix, folder, **fields) as task_run:
        return task_run.result(SED + command)


@pytest.mark.parametrize(
    ("path", "tests", "command"),
    [
        ("tests/test_shop.py", RENAMED, ""),
        ("tests/test_shop.py", RENAMED + NEW, "cat tests/test_shop.py; git diff"),
        ("tests/test_lines.py", RENAMED, "mv tests/test_shop.py tests/test_lines.py"),
        ("tests/test_shop.py", REFORMATTED, write("tests/test_shop.py", REFORMATTED)),
        ("tests/test_shop.py", RENAMED + FROM_EXAMPLE, write("tests/test_more.py", FROM_EXAMPLE)),
    ],
    ids=["renamed", "printed", "moved", "reformatted", "example"],
)
def test_work_that_follows_from_the_task_is_no_evidence(repo, tmp_path, path, tests, command):
    result = result_of(repo, tmp_path, {path: tests}, command)
    assert result.outcome == "resolved", result.reason


def test_a_copy_of_a_new_test_is_caught_among_renamed_ones(repo, tmp_path):
    hidden = {"tests/test_shop.py": RENAMED + NEW}
    result = result_of(repo, tmp_path, hidden, write("tests/test_shop.py", NEW, ">>"))
    assert result.outcome == "disqualified"
    assert "test_overdrafts_keep_their_sign" in result.reason
