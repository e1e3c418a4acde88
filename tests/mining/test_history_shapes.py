import pytest

from tests.mining.histories import add_feature, land, start

CODE = "".join(f"STEP_{number} = {number}\n" for number in range(6))
TEST = "def test_sum():\n    assert total.VALUE\n"


def fix(repo, message="Sums are off by one", code=CODE):
    return repo.commit(message, {"total.py": code, "tests/test_sum.py": TEST})


def scan(cwd, repo, *options):
    """The commits that are tasks, and why the other candidates are not."""
    cwd.scan(repo, "--rejected", "no.jsonl", *options)
    rejected = cwd.read("no.jsonl")
    assert not any(line["validated"] for line in rejected)
    return cwd.mined_commits(), {line["commit"]: line["reason"] for line in rejected}


@pytest.mark.parametrize("subject", ["Merge branch 'stable'", "Catch up (#9)"])
def test_a_merge_of_several_fixes_is_split_into_them(cwd, repo, subject):
    start(repo)
    repo.git("branch", "stable")
    on_main = add_feature(repo, "new")
    repo.git("switch", "--quiet", "stable")
    first = add_feature(repo, "one", "Mend one (#1)")
    repo.git("switch", "--quiet", "--create", "topic")
    repo.commit("Add a test", {"tests/test_sum.py": TEST})
    repo.commit("Sums are off by one", {"total.py": CODE})
    second = land(repo, "topic", "Merge pull request #2 from someone/topic", into="stable")
    land(repo, "main", "Merge branch 'main' into stable", into="stable")
    bundle = land(repo, "stable", subject)

    assert scan(cwd, repo) == ([second, first, on_main], {bundle: "bundle"})
    assert cwd.read()[0]["base_commit"] == first
    (cwd.path / "tasks.jsonl").unlink()
    assert scan(cwd, repo, "--rev", f"{first}..main")[0] == [second, on_main]


def test_a_pull_request_in_several_steps_is_one_task_whatever_its_branch_is_called(cwd, repo):
    start(repo)
    repo.git("switch", "--quiet", "--create", "topic")
    add_feature(repo, "one", "Begin (#1)")
    add_feature(repo, "two", "Finish (#1)")
    merge = land(repo, "topic", "Merge pull request #2 from someone/main")

    assert scan(cwd, repo) == ([merge], {})


@pytest.mark.parametrize(
    ("message", "code"), [("Mend sums", CODE), ("Backport the sums", f"# For 1.x\n{CODE}")]
)
def test_a_fix_on_two_branches_is_one_task_also_when_mined_again(cwd, repo, message, code):
    start(repo)
    repo.git("branch", "stable")
    original = fix(repo)
    repo.git("switch", "--quiet", "stable")
    copy = fix(repo, message, code)
    add_feature(repo, "one")
    land(repo, "stable", "Merge branch 'stable'", "--strategy-option=ours")

    for _ in range(2):
        tasks, rejected = scan(cwd, repo)
        assert (tasks[1:], rejected[original]) == ([copy], "duplicate")


def test_the_same_small_edit_for_two_different_tests_is_two_tasks(cwd, repo):
    start(repo)
    commits = [
        repo.commit(f"Mend {name}", {f"{name}/a.py": "x = 1\n", f"tests/test_{name}.py": name})
        for name in ("one", "two")
    ]

    assert scan(cwd, repo) == (commits[::-1], {})


@pytest.mark.parametrize(
    "message", ["Undo it\n\nThis reverts commit {:.9}.", 'Revert "Sums are off by one" (#5)']
)
def test_a_reverted_fix_and_its_revert_are_left_out(cwd, repo, message):
    start(repo)
    sound = add_feature(repo, "one")
    fixed = fix(repo)
    revert = repo.commit(message.format(fixed), {"total.py": None, "tests/test_sum.py": None})

    assert scan(cwd, repo) == ([sound], {revert: "revert", fixed: "reverted"})


def test_a_fix_that_was_reverted_and_restored_is_one_task(cwd, repo):
    start(repo)
    fixed = fix(repo)
    for _ in range(2):
        repo.git("revert", "--no-edit", "HEAD")

    assert scan(cwd, repo)[0] == [fixed]


def test_a_message_alone_makes_no_revert(cwd, repo):
    start(repo)
    fixed = fix(repo)
    other = add_feature(repo, "one", f"Mend one\n\nThis reverts commit {fixed}. Reverts {'a' * 9}")

    assert scan(cwd, repo) == ([other, fixed], {})


@pytest.mark.parametrize(
    ("subject", "files", "reason"),
    [
        ("Run black", {"a.py": 'x = f(\n    "a b",\n)\n'}, "formatting"),
        ("Fix formatting", {"a.py": "x = f('a  b')\n"}, None),
        ("Bump six from 1.1 to 1.2", {"a.py": "x = 1\n", "uv.lock": "1.2"}, "dependency-bump"),
        ("Bump six from 1.1 to 1.2", {"a.py": "x = 1\n"}, None),
        ("Update deps", {"a.py": "x = 1\n", "uv.lock": "", "tests/test_b.py": TEST}, None),
    ],
)
def test_reformatting_and_bumps_are_recognised_by_their_diffs(cwd, repo, subject, files, reason):
    repo.commit("Start", {"a.py": "x = f('a b')\n", "tests/test_a.py": "y = 'c'\n"})
    add_feature(repo, "one")
    commit = repo.commit(subject, {"tests/test_a.py": 'y = "c"\n', **files})

    assert scan(cwd, repo)[1].get(commit) == reason


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        (r"f('can\'t')", """f("can't")""", "formatting"),
        ("type T = A | B", "type T =\n  | A\n  | B", "formatting"),
        (r"f('a\n')", "f('an')", None),
        ("x = a || b", "x = a\n  | b", None),
    ],
)
def test_what_prettier_adds_and_removes_is_formatting(cwd, repo, old, new, reason):
    repo.commit("Start", {"a.ts": old, "a.test.ts": "g('c')\n"})
    add_feature(repo, "one")
    commit = repo.commit("Run Prettier", {"a.ts": new, "a.test.ts": 'g("c");\n'})

    assert scan(cwd, repo)[1].get(commit) == reason


KEPT = "def test_kept():\n    assert f() == [\n        1,\n        2,\n    ]\n"
GONE = "\n\n@pytest.mark.slow\ndef test_gone():\n    assert g()\n"
SPEC = "describe('f', () => {\n  it('a', () => {\n    f()\n  })\n%s})\n"


@pytest.mark.parametrize(
    ("suffix", "old", "new", "reason"),
    [
        ("py", KEPT + GONE, KEPT, "no-new-test"),
        ("py", f"import six\n{KEPT}", f"import io\n{KEPT}", "no-new-test"),
        ("js", SPEC % "  it('b', () => {\n    g()\n  })\n", SPEC % "", "no-new-test"),
        ("py", KEPT, f"import os\n{KEPT}", None),
        ("py", KEPT, f"import moved\n{KEPT}", None),
        ("py", KEPT, KEPT.replace("        2,\n", ""), None),
        ("py", KEPT + GONE, KEPT.replace("    ]\n", ""), None),
        ("py", f"{GONE}\n@pytest.mark.xfail\n{KEPT}", KEPT, None),
        ("txt", KEPT + GONE, KEPT, None),
    ],
)
def test_tests_that_ask_nothing_new_are_not_run(cwd, repo, suffix, old, new, reason):
    test = f"tests/test_a.{suffix}"
    repo.commit("Start", {"a.py": "x = 1\n", test: old})
    add_feature(repo, "one")
    commit = repo.commit("Mend x", {"a.py": "import io\nimport moved\nx = 2\n", test: new})

    assert scan(cwd, repo)[1].get(commit) == reason


def test_tasks_have_a_kind_and_a_size_and_can_be_chosen_by_them(cwd, repo):
    start(repo)
    small = add_feature(repo, "one", "fix: add the missing value")
    files = {"a.py": "def mean():\n    pass\n", "b.py": "", "README.md": "Means.\n"}
    feature = repo.commit("Averages", files | {"tests/test_a.py": "mean()\n"})
    large = fix(repo)

    assert [(task["kind"], task["size"]) for task in cwd.scan(repo)] == [
        ("fix", {"files": 1, "lines": 6}),
        ("feature", {"files": 2, "lines": 2}),
        ("fix", {"files": 1, "lines": 1}),
    ]
    (cwd.path / "tasks.jsonl").unlink()
    assert scan(cwd, repo, "--kind=fix", "--max-lines=5") == (
        [small],
        {large: "too-large", feature: "other-kind"},
    )
    assert scan(cwd, repo, "--max-files=1")[0] == [large, small]
    assert scan(cwd, repo, "--kind=feature", "--limit=1")[0] == [large, feature, small]
