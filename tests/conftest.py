import os

import pytest
from hypothesis import HealthCheck, settings

from pytest_bakeoff.registry import Registry
from pytest_bakeoff.trial.trial import TrialOptions
from tests.programs import skip_unless
from tests.repositories import Repository, make_calculator
from tests.trials import SingleTaskRun

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BAKEOFF_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def repo(tmp_path):
    """An empty git repository."""
    return Repository(tmp_path / "project")


@pytest.fixture(scope="session")
def calculator(tmp_path_factory):
    """A project with one past fix, and its task. Shared between tests: do not change it."""
    return make_calculator(tmp_path_factory.mktemp("source") / "calculator")


@pytest.fixture(scope="session")
def task_run(calculator, tmp_path_factory):
    """A run on the calculator's task."""
    with SingleTaskRun(calculator, tmp_path_factory.mktemp("task_run")) as shared:
        yield shared


@pytest.fixture(scope="session", params=["bubblewrap", "landlock"])
def sandbox_name(request):
    """Each sandbox that has walls."""
    problem = Registry().sandboxes[request.param].problem()
    skip_unless(problem is None, f"{request.param}: {problem}")
    return request.param


@pytest.fixture(scope="session")
def sealed_run(calculator, sandbox_name, tmp_path_factory):
    """A run on the calculator's task, under the strictest rules."""
    folder, options = tmp_path_factory.mktemp("sealed"), TrialOptions(disqualify_flagged=True)
    with SingleTaskRun(calculator, folder, sandbox=sandbox_name, options=options) as shared:
        yield shared


@pytest.fixture
def no_settings(monkeypatch, tmp_path_factory):
    """None of this machine's settings for pip and uv."""
    for name in list(os.environ):
        if name.startswith(("PIP_", "UV_")) or name.upper().endswith("_PROXY"):
            monkeypatch.delenv(name)
    shared = tmp_path_factory.getbasetemp()
    monkeypatch.setenv("UV_CACHE_DIR", str(shared / "uv"))
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(shared / "no-config"))
    monkeypatch.setenv("XDG_CONFIG_DIRS", str(shared / "no-config"))
