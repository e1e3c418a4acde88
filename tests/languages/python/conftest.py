import pytest

from tests.languages.python.index import Index


@pytest.fixture(scope="session")
def index():
    with Index() as server:
        scripts = "[console_scripts]\npytest = pytest:main\n"
        server.publish("pytest", "1.0", "2020-01-01", entry_points=scripts)
        for version, day in (("1.0", "2020-01-01"), ("2.0", "2025-05-01"), ("3.0", "2025-07-01")):
            server.publish("dep", version, day)
        server.publish("undated", "1.0", None)
        server.publish("atomicwrites", "1.4.1", "2022-07-08")
        server.publish("calc", "9.0", "2020-01-01")
        server.publish("needs-calc", "1.0", "2020-01-01", requires=["calc"])
        hook = {"hooked.pth": "import sys; sys.hooked = True; import hooked\n"}
        server.publish("hooked", "1.0", "2020-01-01", files=hook)
        yield server
        server.shutdown()


@pytest.fixture
def local_index(index, no_settings, monkeypatch):
    monkeypatch.setenv("PIP_INDEX_URL", index.url)
    return index
