import os

import pytest

from pytest_bakeoff.registry import Registry
from tests.programs import skip_unless
from tests.sandbox.jobs import JobRunner
from tests.sandbox.servers import Server


@pytest.fixture(autouse=True)
def no_proxy_of_the_user(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)


@pytest.fixture
def box_of(tmp_path):
    def make(name):
        sandbox = Registry().sandboxes[name]
        skip_unless(sandbox.problem() is None, f"{name}: {sandbox.problem()}")
        return JobRunner(sandbox, tmp_path / "work")

    return make


@pytest.fixture(params=["bubblewrap", "landlock"])
def box(request, box_of):
    return box_of(request.param)


@pytest.fixture(params=["bubblewrap", "landlock", "none"])
def any_box(request, box_of):
    return box_of(request.param)


@pytest.fixture
def unconfined(box_of):
    """Shows that a probe works where nothing guards against it."""
    return box_of("none")


@pytest.fixture
def server():
    with Server() as running:
        yield running


@pytest.fixture
def other_server():
    with Server() as running:
        yield running
