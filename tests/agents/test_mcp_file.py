"""Reading an MCP file. No server is started, and no host is contacted."""

import json

import pytest

from pytest_bakeoff.errors import InputError
from pytest_bakeoff.formats.mcp import McpServer
from pytest_bakeoff.trial.redaction import Redactor, public_config, secrets_of
from tests.agents.stand_ins import load, script

COMMAND = "cat {mcp_config}"
URL = "https://docs.invalid/mcp"


@pytest.fixture
def with_servers(tmp_path):
    def agent(servers, **entry):
        (tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": servers}, indent=1))
        return load(tmp_path, **{"command": COMMAND, "mcp": "mcp.json", **entry})

    return agent


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_of_vs_code_is_read_as_it_is(tmp_path, monkeypatch, encoding):
    program = script(tmp_path / "tools/serve", "#!/bin/sh\n")
    (tmp_path / "index.db").touch()
    (tmp_path / ".env").write_text("A=from the file\nB=replaced\n")
    monkeypatch.setenv("DOCS_TOKEN", "t")
    text = """{ // Ours.
      "inputs": [], /* "servers": {}, */
      "servers": {
        "index": {"type": "stdio", "command": "${workspaceFolder}/tools/serve", "timeout": 5,
                  "args": ["--db=index.db", "tools", "${workspaceFolder}", 80,],
                  "envFile": "${workspaceFolder}/.env", "env": {"B": "${ABSENT:-usual}", "C": 1}},
        "old": {"command": "absent", "disabled": true},
        "docs": {"url": "http://docs.invalid:81/sse", "headers": {"X": "${env:DOCS_TOKEN}"}},
      }}"""
    (tmp_path / ".vscode").mkdir()
    (tmp_path / ".vscode/mcp.json").write_text(text, encoding, newline="\r\n")
    agent = load(tmp_path, command=COMMAND, mcp=".vscode/mcp.json", network=[])
    assert agent.mcp_servers == [
        McpServer(
            "index",
            command=program,
            args=[f"--db={tmp_path}/index.db", "tools", ".", "80"],
            env={"A": "from the file", "B": "usual", "C": "1"},
        ),
        McpServer("docs", "sse", url="http://docs.invalid:81/sse", headers={"X": "t"}),
    ]
    assert (agent.hosts(), agent.problem()) == (["docs.invalid:81"], None)


def keyed(key):
    local = {"command": "true", "args": ["--api-key", f"1{key}"], "env": {"MY_TOKEN": f"2{key}"}}
    url = f"https://me:3{key}@docs.invalid/{key * 3}/mcp?token=4{key}"
    return {"a": local, "b": {"url": url, "headers": {"Authorization": f"Bearer 5{key}"}}}


def test_keys_are_redacted_and_are_not_part_of_the_agent(with_servers):
    agent = with_servers(keyed("dummy-key-1"))
    spoken = " ".join([*(f"{n}dummy-key-1" for n in range(1, 6)), "dummy-key-1" * 3])
    assert Redactor(secrets_of(agent)).text(spoken).split() == ["[redacted]"] * 6
    assert "dummy" not in json.dumps(public_config(agent)) + repr(agent.mcp_servers)
    assert agent.digest() == with_servers(keyed("another-key-2")).digest()


def test_the_rest_of_the_file_and_its_scripts_are_part_of_the_agent(with_servers, tmp_path):
    local = {"command": "sh", "args": ["server.sh"]}
    script(tmp_path / "server.sh", "one")
    variants = [
        {},
        {"a": local},
        {"b": local},
        {"a": local | {"env": {"DEPTH": "2"}}},
        {"a": {"url": URL}},
        {"a": {"url": URL + "?tools=all"}},
        {"a": {"url": URL, "headers": {"X-Tools": "all"}}},
    ]
    digests = [with_servers(servers).digest() for servers in variants]
    script(tmp_path / "server.sh", "two")
    assert len({*digests, with_servers({"a": local}).digest()}) == len(variants) + 1


@pytest.mark.parametrize(
    ("server", "message"),
    [
        ("true", "must be an object"),
        ({}, "either a 'command' or a 'url'"),
        ({"comand": "true"}, "Did you mean 'command'?"),
        ({"url": URL, "type": "ws"}, "Use stdio, http or sse"),
        ({"command": "true", "type": "http"}, "does not go with its other keys"),
        ({"url": "docs.invalid/dummy-key"}, "is not valid"),
        ({"command": "true", "args": "--key dummy-key"}, "'args' of the server 'a' must be a list"),
        ({"url": URL, "headers": {"A": "dummy-key", "B": []}}, "must be an object of texts"),
        ({"command": "true", "env": {"KEY": "${input:key}"}}, "only an editor can fill in"),
    ],
)
def test_a_bad_server_is_refused_at_its_line_without_its_keys(with_servers, server, message):
    with pytest.raises(InputError, match=r"mcp\.json:3: ") as caught:
        with_servers({"a": server})
    assert message in str(caught.value)
    assert "dummy-key" not in str(caught.value)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"mcp": "absent.json"}, "absent.json, which is no file"),
        ({"mcp": "agents.json"}, "it has no object of servers"),
        ({"command": None, "preset": "noop"}, "cannot use MCP servers"),
    ],
)
def test_an_mcp_that_cannot_be_used_is_refused(with_servers, entry, message):
    with pytest.raises(InputError, match=message):
        with_servers({}, **entry)


def test_a_server_at_a_code_host_needs_a_network_that_the_user_wrote(with_servers):
    servers = {"github": {"url": "https://api.githubcopilot.com/mcp/"}}
    with pytest.raises(InputError, match="could read the fix"):
        with_servers(servers)
    assert with_servers(servers, network=[]).hosts() == ["api.githubcopilot.com:443"]


@pytest.mark.parametrize(
    ("server", "problem"),
    [
        ({"command": "absent"}, "runs absent, which is not found"),
        ({"command": "true --key dummy"}, "runs true, which is not found or not executable. Put"),
        ({"url": "${UNSET_URL}"}, "needs the variable UNSET_URL"),
    ],
)
def test_what_the_machine_lacks_keeps_the_agent_from_starting(with_servers, server, problem):
    assert problem in with_servers({"a": server}).problem()
