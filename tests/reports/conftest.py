import pytest

from pytest_bakeoff.cli import main
from tests.store.rows import write_rows


@pytest.fixture
def command_on(tmp_path, capsys):
    """Runs a command on a file of these results, and gives its exit code, stdout and stderr."""

    def run(results, command, *options):
        source = write_rows(tmp_path / "results.jsonl", results)
        return main([command, str(source), *options]), *capsys.readouterr()

    return run
