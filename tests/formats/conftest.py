from pathlib import Path

import pytest

from pytest_bakeoff.errors import InputError


@pytest.fixture
def saved(tmp_path, monkeypatch):
    """Saves text or bytes in the current folder, and returns the short path that errors show."""
    monkeypatch.chdir(tmp_path)

    def save(name, content):
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return Path(name)

    return save


@pytest.fixture
def refusal():
    def message_of(read):
        with pytest.raises(InputError) as caught:
            read()
        return str(caught.value)

    return message_of
