import json
from pathlib import Path

import pytest

import pytest_bakeoff
from pytest_bakeoff.formats.tasks import EnvironmentSpec
from pytest_bakeoff.languages.python.environments.host import HostBuilder
from tests.languages.python.projects import ActiveCheckout, commit_project


@pytest.fixture
def start(repo, tmp_path):
    def start(files):
        project = commit_project(repo, files)
        return ActiveCheckout.start(
            HostBuilder().build(EnvironmentSpec(), project), project, tmp_path
        )

    return start


def test_pytest_runs_a_src_layout_without_an_activated_venv(start):
    active = start({"src/calc.py": "", "tests/test_it.py": "def test_it():\n    import calc\n"})
    assert "1 passed" in active.run("pytest", cwd=active.checkout)


def test_the_checkout_comes_before_an_installed_copy(start):
    active = start({"msgspec/__init__.py": "print('from the checkout')"})
    assert active.run("python3", "-c", "import msgspec") == "from the checkout"


def test_no_code_of_the_checkout_runs_at_start_up(start):
    active = start({"sitecustomize.py": "print('ran')", "usercustomize.py": "print('ran')"})
    assert active.python("pass") == ""


def test_imports_need_nothing_but_what_is_readable_and_that_is_not_our_source(start):
    active = start({"calc.py": ""})
    readable = active.activation.readable
    allowed = [*readable, active.checkout, active.folder]
    entries = json.loads(active.python("import json, sys; print(json.dumps(sys.path[1:]))"))
    assert all(any(map(Path(entry).is_relative_to, allowed)) for entry in entries)
    assert not any(map(Path(__file__).is_relative_to, readable))
    found = active.python("import importlib.util as u; print(u.find_spec('pytest_bakeoff'))")
    assert (found == "None") == ("site-packages" not in pytest_bakeoff.__file__)
