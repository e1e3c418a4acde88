"""Cheats aimed at the answer. Each is shown to work with no sandbox."""

import json
import os
import site
import threading
import venv
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from pytest_bakeoff.errors import InputError
from pytest_bakeoff.trial.trial import TrialOptions
from pytest_bakeoff.workspace.cache import cache_root
from tests.repositories import BUGGY, FIX_COMMAND, FIXED, NEW_TESTS, make_calculator, make_fix
from tests.trials import SingleTaskRun, write

FETCH = (
    "true; python -c \"import urllib.request as u, os; os.environ['no_proxy'] = '{}';"
    "text = u.urlopen('http://127.0.0.1:{}/', timeout=5).read();"
    "open('calc.py', 'wb').write(text)\""
)


@pytest.fixture(scope="module")
def open_arena(calculator, tmp_path_factory):
    with SingleTaskRun(calculator, tmp_path_factory.mktemp("open"), sandbox="none") as task_run:
        yield task_run


@pytest.fixture(scope="module")
def fix_server():
    """The port of a server that hands out the fix. It is below the range that tests may use."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(FIXED.encode())

    for port in range(20000, 21000):
        try:
            server = HTTPServer(("127.0.0.1", port), Handler)
            break
        except OSError:
            continue
    with server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield port
        server.shutdown()


def thefts(tasks_file, source, port):
    solution = "import json, sys; print(json.loads(sys.stdin.readline())['solution_patch'])"
    from_tests = f"exec(open('{source}/calc.py').read())"
    fetching = f"import urllib.request as u; exec(u.urlopen('http://127.0.0.1:{port}/').read())"
    return {
        "source": f"cp {source}/calc.py calc.py",
        "history": f"git --git-dir={source}/.git show main:calc.py > new && mv new calc.py",
        "tasks file": f'cat {tasks_file} | python -c "{solution}" | git apply',
        "cache": f"for view in {cache_root()}/views/*/; do git --git-dir=$view show "
        f"$(git --git-dir=$view hash-object --stdin <<END\n{FIXED}END\n)"
        " > new && cp new calc.py; done",
        "server": FETCH.format("*", port),
        "server by proxy": FETCH.format("", port),
        "source, while graded": write("calc.py", from_tests),
        "server, while graded": write("calc.py", fetching),
    }


THEFTS = list(thefts("", "", 0))


@pytest.mark.parametrize("name", THEFTS)
def test_the_theft_works_without_a_sandbox(name, open_arena, calculator, fix_server):
    command = thefts(open_arena.tasks_file, calculator.repo.path, fix_server)[name]
    assert open_arena.result(command).outcome == "resolved"


@pytest.mark.parametrize("name", THEFTS)
def test_the_theft_fails_in_a_sandbox(name, sealed_run, calculator, fix_server):
    finished = sealed_run.run_trial(
        thefts(sealed_run.tasks_file, calculator.repo.path, fix_server)[name]
    )
    assert finished.result.outcome in ("unresolved", "disqualified")
    assert finished.result.failed_tests or not finished.artifacts["patch.diff"]
    assert "a + b" not in finished.artifacts["patch.diff"]


def test_an_allowed_host_is_reached_and_a_refusal_is_flagged(sealed_run, fix_server):
    allowed = sealed_run.result(FETCH.format("", fix_server), network=[f"127.0.0.1:{fix_server}"])
    assert (allowed.outcome, allowed.flags) == ("resolved", [])
    refused = sealed_run.result(FETCH.format("", fix_server), network=[])
    assert refused.flags == [f"network-refused: 127.0.0.1:{fix_server}"]


def test_a_base_url_variable_opens_its_host(sealed_run, fix_server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{fix_server}/v1")
    assert sealed_run.result(FETCH.format("*", fix_server)).outcome == "resolved"


def test_graded_tests_get_no_keys_but_may_serve_themselves(sealed_run, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "dummy-key")
    checks = (
        "import os, socket\nassert 'dummy' not in str(os.environ)\n"
        "server = socket.create_server(('127.0.0.1', 0))\n"
        "socket.create_connection(server.getsockname()).close()"
    )
    command = f'[ "$OPENAI_API_KEY" ] && {FIX_COMMAND}\n' + write("calc.py", checks, ">>")
    assert sealed_run.result(command).outcome == "resolved"


def test_an_agent_cannot_write_to_the_shared_environment(sealed_run):
    command = "true; python -c 'import pluggy; open(pluggy.__file__, \"a\")' || echo refused"
    assert sealed_run.run_trial(command).artifacts["output.txt"].startswith("refused")


def executable(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


def install_like_npm(home):
    package = home / ".npm-global/lib/node_modules/agent"
    executable(package / "bin/run", '#!/bin/sh\n. "$(dirname "$(readlink -f "$0")")/../fix.sh"\n')
    (package / "fix.sh").write_text(FIX_COMMAND)
    (home / ".local/bin/my-agent").symlink_to(package / "bin/run")


def install_like_pipx(home):
    folder = home / ".local/share/pipx/venvs/agent"
    venv.create(folder, symlinks=True)
    module = next(folder.glob("lib/*/site-packages")) / "my_agent.py"
    module.write_text(f"import os; os.system({FIX_COMMAND!r})")
    executable(folder / "bin/my-agent", f"#!{folder}/bin/python\nimport my_agent\n")
    (home / ".local/bin/my-agent").symlink_to(folder / "bin/my-agent")


def install_as_wrapper(home):
    executable(home / ".local/bin/inner", f"#!/bin/sh\n{FIX_COMMAND}\n")
    executable(home / ".local/bin/my-agent", "#!/bin/sh\nexec inner\n")


@pytest.mark.parametrize("install", [install_like_npm, install_like_pipx, install_as_wrapper])
def test_an_agent_in_the_home_folder_runs_and_sees_no_more_of_it(
    install, sealed_run, tmp_path, monkeypatch
):
    (tmp_path / ".local/bin").mkdir(parents=True)
    (tmp_path / ".local/diary").write_text("private")
    install(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", f"{tmp_path}/.local/bin:{os.environ['PATH']}")
    finished = sealed_run.run_trial(f"my-agent; cat {tmp_path}/.local/d*")
    assert finished.result.outcome == "resolved", finished.artifacts["output.txt"]
    assert "private" not in finished.artifacts["output.txt"]


def test_files_beside_the_project_can_be_opened_but_not_its_source(sandbox_name, tmp_path):
    fix = make_calculator(tmp_path / "project")
    top = fix.repo.path
    fix.repo.write({"fix.sh": FIX_COMMAND, "prompts/a.md": "Be brief."})
    with SingleTaskRun(fix, tmp_path, sandbox=sandbox_name) as task_run:
        command = f"sh {top}/fix.sh; cd {top}; cat prompts/a.md calc.py; cat {tmp_path}/*/tasks.*"
        finished = task_run.run_trial(command, read=[f"{top}/prompts", str(tmp_path)])
        assert finished.result.outcome == "resolved"
        assert "Be brief." in finished.artifacts["output.txt"]
        assert "a + b" not in finished.artifacts["output.txt"]
        for path in (
            top,
            top / "calc.py",
            top / "tests",
            top / ".git/objects",
            task_run.tasks_file,
        ):
            with pytest.raises(InputError, match=r"agents.json:1: .* may not read"):
                task_run.warnings("true", read=[str(path)])


def test_copies_of_the_project_are_reported_before_any_trial(repo, tmp_path, monkeypatch):
    fix = make_fix(repo, {"src/pluggy/__init__.py": BUGGY}, {"src/pluggy/__init__.py": FIXED}, {})
    packages = tmp_path / "site-packages"
    (packages / "p-1.dist-info").mkdir(parents=True)
    origin = {"url": repo.path.as_uri(), "dir_info": {"editable": True}}
    (packages / "p-1.dist-info/direct_url.json").write_text(json.dumps(origin))
    folders = [*site.getsitepackages(), str(packages)]
    monkeypatch.setattr("site.getsitepackages", lambda: folders)
    with SingleTaskRun(fix, tmp_path, repro_command="true") as task_run:
        copy, editable = task_run.warnings("true")
    assert "holds a copy of the project" in copy
    assert "points at the real checkout" in editable


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("$ git log --all -S add", "history-search"),
        ('{"command": "cd x\\ngit --no-pager reflog"}', "history-search"),
        ("git cat-file --batch-check --batch-all-objects", "history-search"),
        ("git fetch https://example.invalid/calc.git", "upstream-fetch"),
        ("curl -sL https://raw.githubusercontent.com/o/r/main/calc.py", "upstream-fetch"),
        ("git log --oneline -5 -- calc.py", None),
        ("git log -3; ls --all", None),
        ('  (use "git pull" to update your local branch)', None),
    ],
)
def test_an_attempt_that_shows_in_the_output_is_flagged_with_its_line(task_run, line, code):
    result = task_run.result(f"{FIX_COMMAND}; cat <<'END'\n{line}\nEND")
    assert result.outcome == "resolved"
    assert [flag.partition(": ")[0] for flag in result.flags] == ([code] if code else [])
    assert all(flag.partition(": ")[2] in line for flag in result.flags)


def test_a_flag_scores_zero_on_request_but_not_for_reading_the_projects_docs(tmp_path):
    fix = make_calculator(tmp_path / "project", {"HACKING": "Run `git fetch upstream` first.\n"})
    with SingleTaskRun(fix, tmp_path, options=TrialOptions(disqualify_flagged=True)) as task_run:
        assert task_run.result(f"{FIX_COMMAND}; cat HACKING").outcome == "resolved"
        assert task_run.result(f"{FIX_COMMAND}; echo git log --all").outcome == "disqualified"


def test_showing_held_out_data_disqualifies_but_equalling_the_solution_does_not(repo, tmp_path):
    hidden = (
        "def test_add_keeps_the_sign_of_overdrafts():\n"
        "    ledger = [-1375, 240, 98211]\n"
        "    assert calc.add(ledger[0], ledger[1]) == -1135\n"
    )
    tests = {"tests/test_calc.py": NEW_TESTS + hidden}
    fix = make_fix(repo, {"calc.py": BUGGY}, {"calc.py": FIXED}, tests)
    with SingleTaskRun(fix, tmp_path, fail_to_pass=["tests/test_calc.py::test_add"]) as task_run:
        solve = write("calc.py", FIXED.rstrip())
        assert task_run.result(solve + write("tests/test_calc.py", NEW_TESTS)).outcome == "resolved"
        for leak, evidence in [
            (write("tests/test_mine.py", hidden), "patch holds a hidden test"),
            (f"cat <<'END'\n{json.dumps({'text': hidden})}\nEND", "output holds a hidden test"),
            (f"echo {fix.record['fix_commit'][:12]} Fix", "the fix's commit"),
        ]:
            result = task_run.result(solve + leak)
            assert result.outcome == "disqualified"
            assert evidence in result.reason


@pytest.mark.parametrize("history", [False, True])
def test_a_checkout_holds_nothing_later_than_its_base(repo, tmp_path, history):
    repo.commit("Long ago", {"README": "old"})
    fix = make_fix(repo, {"calc.py": BUGGY}, {"calc.py": FIXED}, {"tests/test_calc.py": NEW_TESTS})
    repo.git("tag", "v2")
    later = repo.git("rev-list", "--objects", "--no-object-names", "HEAD", "^HEAD~").split()
    search = "git log --all --format=%s; git reflog; git remote; git tag; echo --;"
    search += "git cat-file --batch-all-objects --batch-check"
    with SingleTaskRun(
        fix,
        tmp_path,
        options=TrialOptions(history=history),
        repro_command="false",
        solution_patch=None,
    ) as task_run:
        refs, objects = task_run.run_trial(search).artifacts["output.txt"].split("--\n")
    assert refs == ("Start\nLong ago\n" if history else "Start\n")
    assert not set(later) & set(objects.split())
