import pytest

from pytest_bakeoff.agents.clouds import AZURE, BEDROCK, VERTEX
from pytest_bakeoff.agents.providers import PROVIDER_VARIABLES


@pytest.fixture(autouse=True)
def no_real_keys(monkeypatch):
    own = ("CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CONFIG_DIR", "CODEX_API_KEY", "CODEX_HOME")
    own += ("CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY")
    own += ("GOOGLE_GENAI_USE_VERTEXAI", "GOOGLE_APPLICATION_CREDENTIALS", "CLOUDSDK_CONFIG")
    for cloud in (AZURE, BEDROCK, VERTEX):
        own += (*cloud.keys, *cloud.key_parts, *cloud.settings)
    for name in (*PROVIDER_VARIABLES, *own):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def home(tmp_path, monkeypatch):
    """The user's home folder, with no logins in it."""
    (tmp_path / "user").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    return tmp_path / "user"
