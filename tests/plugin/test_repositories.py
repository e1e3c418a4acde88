from pytest_bakeoff.formats.tasks import read_tasks
from tests.plugin.conftest import NOOP
from tests.repositories import FIX_COMMAND, make_calculator
from tests.store.rows import row, write_rows

CONFTEST = """
import pytest
@pytest.fixture(autouse=True)
def announce_{0}(bakeoff_trial):
    print("fixture {0} ran")
"""


def test_a_run_takes_two_files_and_no_agent_can_read_either_repository(quick_project, tmp_path):
    project = quick_project
    shop = make_calculator(tmp_path / "shop", {"shop.txt": "open"})
    (project.path / "more").mkdir()
    check = project.fix.record["repro_command"]
    graded = {"fail_to_pass": [], "pass_to_pass": [], "repro_command": check, "kind": "feature"}
    files = [
        project.path / "tasks.jsonl",
        shop.write_tasks(project.path / "more/tasks.jsonl", graded),
    ]
    hidden = [*files, *(each.repo.path / "calc.py" for each in (shop, project.fix))]
    reads = " || ".join(f"grep -q . {path}" for path in hidden)
    project.agents(
        {"name": "a", "command": f"{reads} || {{ {FIX_COMMAND}; }}", "read": [str(tmp_path)]}
    )
    for path in files:
        path.with_name("conftest.py").write_text(CONFTEST.format(path.parent.name == "more"))
    run = project.run("--bakeoff", "more/tasks.jsonl", "--bakeoff-label=v1", "-vs")
    assert [
        (each["task"], each["repo"], each["kind"], each["outcome"]) for each in project.results()
    ] == [
        ("calculator/add", "calculator", None, "resolved"),
        ("shop/add", "shop", "feature", "resolved"),
    ]
    assert [run.stdout.str().count(f"fixture {each} ran") for each in (False, True)] == [2, 2]
    run.stdout.fnmatch_lines(
        ["Repositories: calculator (1 task), shop (1 task).", "more/tasks.jsonl::shop/add*"]
    )

    project.agents(NOOP)
    listing = project.arguments("--bakeoff=more/tasks.jsonl", "--co", "-q")
    listed = project.pytester.runpytest_inprocess(*listing, "-m", "bakeoff(repo='shop')")
    assert listed.outlines[:2] == ["more/tasks.jsonl::shop/add[noop-1]", ""]


def test_a_run_is_not_resumed_with_a_task_that_would_change_an_id(project, tmp_path):
    write_rows(project.path / "out.jsonl", [row(task="add", agent="gold")])
    make_calculator(tmp_path / "shop", {"shop.txt": ""}).write_tasks(project.path / "shop.jsonl")
    arguments = project.arguments("--bakeoff=shop.jsonl", "--bakeoff-resume")
    assert (
        "several repositories use" in project.pytester.runpytest_inprocess(*arguments).stderr.str()
    )


def test_a_run_is_not_resumed_without_the_repository_that_made_an_id_longer(project):
    ((_, task),) = read_tasks(project.path / "tasks.jsonl")
    paid = row(task="calculator/add", agent="gold", task_digest=task.digest())
    write_rows(project.path / "out.jsonl", [paid])
    run = project.pytester.runpytest_inprocess(*project.arguments("--bakeoff-resume"))
    assert "is now called 'add', and would be paid for again" in run.stderr.str()


def test_a_repository_that_was_renamed_keeps_its_name_in_a_resumed_run(quick_project):
    project = quick_project
    project.tasks({"id": "a"}, {"id": "b"})
    project.agents(NOOP)
    write_rows(project.path / "out.jsonl", [row(task="a", agent="noop", repo="abacus")])
    project.pytester.runpytest_inprocess(
        *project.arguments("--bakeoff-resume", "--bakeoff-sandbox=none")
    )
    assert [each["repo"] for each in project.results()] == ["abacus", "abacus"]


def test_the_command_line_replaces_the_tasks_files_of_the_ini_file(project):
    for name in "ab":
        project.fix.write_tasks(project.path / f"{name}.jsonl", {"id": name})

    def files(ini, *arguments):
        project.pytester.makeini(f"[pytest]\n{ini}")
        run = project.pytester.runpytest_inprocess(*arguments, "--co", "-q", "-k", "gold")
        return [line.partition("::")[0] for line in run.outlines if "::" in line]

    assert files("bakeoff_tasks =\n a.jsonl\n b.jsonl", "--bakeoff") == ["a.jsonl", "b.jsonl"]
    assert files("addopts = --bakeoff=a.jsonl", "--bakeoff=b.jsonl") == ["b.jsonl"]
