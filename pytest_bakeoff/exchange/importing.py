"""A row of SWE-bench, SWE-smith, SWE-bench Pro or one of our exports, as a task."""

from __future__ import annotations

import ast
import json
import re
from contextlib import suppress

from pytest_bakeoff.errors import InputError
from pytest_bakeoff.exchange.eligibility import LeftOut
from pytest_bakeoff.exchange.id_translator import IdTranslator
from pytest_bakeoff.exchange.rows import Row
from pytest_bakeoff.exchange.swebench import OWN_FIELD, SHARED_FIELDS
from pytest_bakeoff.formats.dates import parse_date
from pytest_bakeoff.formats.reading import Place
from pytest_bakeoff.formats.records import convert
from pytest_bakeoff.formats.tasks import Task
from pytest_bakeoff.formats.text import counted, listing, problem_with_name
from pytest_bakeoff.languages.language import Languages
from pytest_bakeoff.preparation.trees import TaskTrees
from pytest_bakeoff.workspace.source import SourceRepository

# owner__project.commit.how_the_bug_was_made
_SWE_SMITH_ID = re.compile(r".+__.+?\.([0-9a-f]{8})\..+")


def task_from(
    row: Row, place: Place, source: SourceRepository, languages: Languages
) -> tuple[Task, str | None]:
    """The task, and what was lost on the way. Raises LeftOut or PatchError."""
    name = str(row["instance_id"] or "").strip()
    if problem := problem_with_name(name) if name else "is empty.":
        raise LeftOut(f"its id {problem}")
    smith = None if row.get("test_patch") or row.get(OWN_FIELD) else _SWE_SMITH_ID.fullmatch(name)
    commit = _commit(row, source, smith[1] if smith else "")
    shared = {ours: _text(row, theirs) or None for ours, theirs in SHARED_FIELDS.items()}
    if not (shared["statement"] or "").strip():
        raise LeftOut("it has no problem_statement.")
    fields = {"id": name, **_own_fields(row), **shared, "repo": source.location}
    task = convert(fields | {"base_commit": commit}, Task, place)
    if row.get(OWN_FIELD):
        TaskTrees(task, source, languages)  # Its patches must apply.
        return task, None

    if smith:
        task.type, task.setup_patch, task.solution_patch = "synthetic", task.solution_patch, None
    elif not task.test_patch:
        raise LeftOut("it has no test_patch, so it cannot be graded.")
    trees = TaskTrees(task, source, languages)
    if smith:
        task.solution_patch = source.store.diff(trees.base, source.full_tree(commit))
    # SWE-bench Pro's tests rely on these two. hints_text often gives the fix away.
    for field in ("requirements", "interface"):
        if (text := _text(row, field)).strip():
            task.statement += f"\n\n## {field.title()}\n\n{text}"
    task.base_date = source.commit_date(commit).isoformat()
    with suppress(ValueError):
        task.fixed_date = None if smith else parse_date(str(row.get("created_at"))).isoformat()
    return task, _list_tests(task, row, IdTranslator(trees, languages))


def _text(row: Row, field: str) -> str:
    value = row.get(field) or ""
    if not isinstance(value, str):
        raise LeftOut(f"its {field} is not text.")
    return value


def _own_fields(row: Row) -> Row:
    with suppress(ValueError):
        if isinstance(fields := json.loads(_text(row, OWN_FIELD) or "{}"), dict):
            return fields
    raise LeftOut(f"its field {OWN_FIELD!r} is damaged. Export it again.")


def _commit(row: Row, source: SourceRepository, from_id: str) -> str:
    """The commit decides, because a fork or a clone may have any name."""
    written = _text(row, "base_commit").strip()
    for commit in (from_id, written):
        # A name such as "main" would be found in any repository.
        if re.fullmatch(r"[0-9a-fA-F]{7,64}", commit):
            with suppress(InputError):
                return source.resolve(commit)
    theirs = _text(row, "repo") or _text(row, "repo_name")
    ours = [source.name, *(upstream.rpartition("/")[2] for upstream in source.upstreams)]
    if theirs and not any(name.lower() in theirs.lower() for name in ours):
        raise LeftOut(f"it is of another repository, {theirs}.")
    raise LeftOut(f"its commit {from_id or written!r} is not in the repository. Fetch it.")


def _list_tests(task: Task, row: Row, ids: IdTranslator) -> str | None:
    hidden, others = (
        {test: ids.translate(test) for test in _names(row, field)}
        for field in ("fail_to_pass", "pass_to_pass")
    )
    if not (hidden and all(hidden.values())):
        # With only some of its hidden tests, the task would accept half a fix.
        if not task.test_patch:
            raise LeftOut("its FAIL_TO_PASS does not name tests of the repository.")
        return "its FAIL_TO_PASS does not name test ids, so validation will find its tests."
    task.fail_to_pass = list(dict.fromkeys(filter(None, hidden.values())))
    task.pass_to_pass = list(dict.fromkeys(filter(None, others.values())))
    if lost := [test for test, found in others.items() if not found]:
        return f"dropped {counted(len(lost), 'unknown name')} of PASS_TO_PASS: {listing(lost, 2)}"
    return None


def _names(row: Row, field: str) -> list[str]:
    value = row.get(field) or []
    for parse in (json.loads, ast.literal_eval):
        if isinstance(value, str):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError):
                value = parse(value.strip())
    if not (isinstance(value, list) and all(isinstance(name, str) for name in value)):
        raise LeftOut(f"its {field.upper()} is not a list of names.")
    return value
