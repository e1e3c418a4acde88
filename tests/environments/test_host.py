import json
from pathlib import Path

import pytest

import pytest_bakeoff
from pytest_bakeoff.formats.tasks import EnvironmentSpec
from pytest_bakeoff.languages.python.environments.host import HostBuilder
from tests.environments.projects import Session, commit_project


@pytest.fixture
def start(repo, tmp_path):
    def start(files):
        project = commit_project(repo, files)
        return Session.start(HostBuilder().build(EnvironmentSpec(), project), project, tmp_path)

    return start


def test_pytest_runs_a_src_layout_without_an_activated_venv(start):
    session = start({"src/calc.py": "", "tests/test_it.py": "def test_it():\n    import calc\n"})
    assert "1 passed" in session.run("pytest", cwd=session.checkout)


def test_the_checkout_comes_before_an_installed_copy(start):
    session = start({"msgspec/__init__.py": "print('from the checkout')"})
    assert session.run("python3", "-c", "import msgspec") == "from the checkout"


def test_no_code_of_the_checkout_runs_at_start_up(start):
    session = start({"sitecustomize.py": "print('ran')", "usercustomize.py": "print('ran')"})
    assert session.python("pass") == ""


def test_imports_need_nothing_but_what_is_readable_and_that_is_not_our_source(start):
    session = start({"calc.py": ""})
    readable = session.activation.readable
    allowed = [*readable, session.checkout, session.folder]
    entries = json.loads(session.python("import json, sys; print(json.dumps(sys.path[1:]))"))
    assert all(any(map(Path(entry).is_relative_to, allowed)) for entry in entries)
    assert not any(map(Path(__file__).is_relative_to, readable))
    found = session.python("import importlib.util as u; print(u.find_spec('pytest_bakeoff'))")
    assert (found == "None") == ("site-packages" not in pytest_bakeoff.__file__)
