import json

import pytest

from tests.agents.stand_ins import assign, load, script

AWS = {"AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": "dummy", "AWS_REGION": "eu-west-1"}
BEDROCK_HOST = "bedrock-runtime.eu-west-1.amazonaws.com"


@pytest.fixture
def shell(monkeypatch, home):
    """Sets the user's variables, beside keys that no cloud should get."""

    def export(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)

    export(ANTHROPIC_API_KEY="dummy", GEMINI_API_KEY="dummy")
    return export


@pytest.mark.parametrize(
    ("entry", "variables", "host"),
    [
        ({"preset": "claude-code"}, {"CLAUDE_CODE_USE_BEDROCK": "1", **AWS}, BEDROCK_HOST),
        ({"preset": "aider", "model": "bedrock/m"}, AWS, BEDROCK_HOST),
        ({"preset": "opencode", "model": "amazon-bedrock/m"}, AWS, BEDROCK_HOST),
        (
            {"preset": "claude-code"},
            {"CLAUDE_CODE_USE_VERTEX": "1", "CLOUD_ML_REGION": "europe-west1"},
            "europe-west1-aiplatform.googleapis.com",
        ),
        (
            {"preset": "gemini-cli"},
            {"GOOGLE_GENAI_USE_VERTEXAI": "true", "GOOGLE_CLOUD_LOCATION": "eu"},
            "aiplatform.eu.rep.googleapis.com",
        ),
        (
            {"preset": "claude-code"},
            {"CLAUDE_CODE_USE_FOUNDRY": "1", "ANTHROPIC_FOUNDRY_RESOURCE": "acme"},
            "acme.services.ai.azure.com",
        ),
        (
            {"preset": "mini-swe-agent", "model": "azure/m"},
            {"AZURE_API_KEY": "dummy", "AZURE_API_BASE": "https://acme.openai.azure.com"},
            "acme.openai.azure.com",
        ),
    ],
)
def test_a_cloud_replaces_the_providers_variables_and_host(home, shell, entry, variables, host):
    shell(**variables)
    agent = load(home, **entry)
    assert agent.preset.variables(agent.config) == variables
    assert f"{host}:443" in agent.hosts()
    assert "api.anthropic.com:443" not in agent.hosts()


@pytest.mark.parametrize("env", [{"CLAUDE_CODE_USE_BEDROCK": "0"}, ["ANTHROPIC_API_KEY"]])
def test_an_entry_overrides_the_cloud_that_the_shell_chooses(home, shell, env):
    shell(CLAUDE_CODE_USE_BEDROCK="1", **AWS)
    agent = load(home, preset="claude-code", env=env)
    assert agent.hosts() == ["api.anthropic.com:443"]
    assert "AWS_SECRET_ACCESS_KEY" not in agent.variables()


def test_a_cloud_leaves_the_digest_as_it_was(home, shell):
    before = load(home, preset="claude-code").digest()
    shell(CLAUDE_CODE_USE_BEDROCK="1", **AWS)
    assert load(home, preset="claude-code").digest() == before


def test_a_cloud_without_credentials_is_a_problem(home, shell):
    agent = load(home, preset="claude-code", program="true", env={"CLAUDE_CODE_USE_BEDROCK": "1"})
    assert "Set AWS_BEARER_TOKEN_BEDROCK" in agent.problem()


def test_googles_credentials_are_copied_and_redacted(home, shell):
    credentials = {"type": "service_account", "private_key": "dummy-private-key"}
    path = script(home / "account.json", json.dumps(credentials))
    shell(CLAUDE_CODE_USE_VERTEX="1", GOOGLE_APPLICATION_CREDENTIALS=path)
    agent = load(home, preset="claude-code", program="true")
    launch = agent.preset.launch(assignment := assign(agent))
    copy = assignment.home / ".config/gcloud/application_default_credentials.json"
    assert (json.loads(copy.read_text()), launch.secrets) == (credentials, ["dummy-private-key"])
    assert launch.variables["METADATA_SERVER_DETECTION"] == "none"
