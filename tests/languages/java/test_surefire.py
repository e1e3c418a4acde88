"""What the Surefire runner reports, for each framework."""

import pytest

from pytest_bakeoff.formats.services import ServiceSpec
from pytest_bakeoff.formats.tasks import EnvironmentSpec, Task
from pytest_bakeoff.preparation.harness import Harness
from pytest_bakeoff.preparation.preparing import prepare
from tests.languages.java import projects
from tests.languages.java.projects import CASES, EXIT, FIVE, NG, SET_UP, run_on_base
from tests.programs import require_program
from tests.repositories import Repository

# Surefire does not run a class with such a name unless it is asked to.
CACHE = "five/src/test/java/shop/CacheIT.java"
CACHE_TEST = """package shop;
class CacheIT {
  @org.junit.jupiter.api.Test void connects() throws Exception {
    new java.net.Socket("127.0.0.1", Integer.parseInt(System.getenv("CACHE_PORT"))).close();
  }
}
"""


@pytest.fixture(scope="module")
def prepare_with(maven, tmp_path_factory):
    repo = Repository(tmp_path_factory.mktemp("shapes") / "project")
    libraries = {"five": projects.JUPITER, "four": projects.JUNIT4, "ng": projects.TESTNG}
    poms = {f"{name}/pom.xml": projects.module_pom(name, each) for name, each in libraries.items()}
    files = {"pom.xml": projects.parent_pom(*libraries), **poms, **projects.SHAPES}
    commit = repo.commit("Start", files | {CACHE: CACHE_TEST})

    def prepare_with(**settings):
        environment = EnvironmentSpec(project_dir=".", **settings)
        task = Task(
            id="shapes",
            repo=str(repo.path),
            base_commit=commit,
            statement="Run the tests.",
            environment=environment,
        )
        return prepare(task, Harness("auto", None))

    return prepare_with


def test_each_test_is_reported_and_an_exit_fails_only_its_own(prepare_with):
    run = run_on_base(prepare_with())
    assert run.statuses == projects.SHAPE_STATUSES, run.log
    assert (run.interrupted, run.completed) == ([f"{EXIT}::exits"], True)
    assert run.messages[f"{FIVE}::fails"].startswith("org.opentest4j.AssertionFailedError: exp")
    assert run.frames[f"{FIVE}::fails"] == [(FIVE, 8)]
    assert run.unloadable == [SET_UP]
    assert run.messages[SET_UP] == "java.lang.IllegalStateException: no database"


def test_single_tests_run_with_canaries_and_reach_a_service(prepare_with):
    require_program("redis-server")
    prepared = prepare_with(
        services={"cache": ServiceSpec(kind="redis")}, test_env={"CACHE_PORT": "{cache.port}"}
    )
    tests = [f"{FIVE}::odd[1]", f"{CASES}::odd[0]", f"{EXIT}::later", f"{NG}::odd[0]"]
    tests.append(f"{CACHE}::connects")
    run = run_on_base(prepared, CACHE, FIVE, CASES, EXIT, NG, tests=tests, hidden_tests=tests)
    assert run.statuses == dict.fromkeys(tests, "passed"), run.log
    assert run.canaries == ["failed"] * 10
    assert len(run.canary_names) == 5
