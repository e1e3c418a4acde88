import pytest

from tests.programs import require_program


@pytest.fixture(scope="session")
def node():
    require_program("npm")
    return require_program("node")
