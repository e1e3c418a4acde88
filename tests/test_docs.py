import argparse
import re
import shlex
from importlib import import_module
from pathlib import Path

import pytest

from pytest_bakeoff import hookspecs
from pytest_bakeoff.agents.template import NAMES
from pytest_bakeoff.cli import COMMANDS
from pytest_bakeoff.formats.agents import AgentConfig, read_agents
from pytest_bakeoff.formats.results import Result
from pytest_bakeoff.formats.settings import Settings
from pytest_bakeoff.formats.tasks import Task
from pytest_bakeoff.plugin.options import OPTIONS

ROOT = Path(__file__).parent.parent
DOCS = {path.name: path.read_text("utf-8") for path in sorted((ROOT / "docs").glob("*.md"))}


def missing(names, text):
    """The names that start no span of code."""
    return [name for name in names if not re.search(rf"`{re.escape(name)}(?![\w-])", text)]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_is_listed_as_public_and_its_options_are_described(command):
    parser = argparse.ArgumentParser("bakeoff", add_help=False)
    import_module(f"pytest_bakeoff.cli.{command}").configure(parser)
    flags = re.findall(r"(?<![\w-])--?[a-z][\w-]*", parser.format_usage())
    pages = [
        text for name, text in DOCS.items() if name != "api.md" and f"bakeoff {command}" in text
    ]
    assert f"`bakeoff {command}`" in DOCS["api.md"]
    assert pages
    assert missing(flags, "".join(pages)) == []


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("running.md", [name for option in OPTIONS for name in (option.flag, option.key)]),
        ("formats.md", Task.__struct_fields__),
        ("formats.md", Result.__struct_fields__),
        ("formats.md", Settings.__struct_fields__),
        ("agents.md", AgentConfig.__struct_fields__),
        ("agents.md", [f"{{{name}}}" for name in NAMES]),
        ("api.md", [name for name in vars(hookspecs) if name.startswith("bakeoff_")]),
    ],
    ids=["options", "tasks", "results", "settings", "agents", "placeholders", "hooks"],
)
def test_every_public_name_is_described(page, names):
    assert missing(set(names) - {"unknown", "format"}, DOCS[page]) == []


def test_the_readme_links_to_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [name for name in DOCS if f"(docs/{name})" not in readme] == []


@pytest.mark.parametrize("name", ["README.md", *(f"docs/{name}" for name in DOCS)])
def test_relative_links_resolve(name):
    page = ROOT / name
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text("utf-8")):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def examples(language):
    pages = [(ROOT / "README.md").read_text("utf-8"), *DOCS.values()]
    blocks = (block for page in pages for block in re.findall(r"(?ms)^```(\w*)\n(.*?)^```", page))
    return [text for kind, text in blocks if kind in language]


@pytest.mark.parametrize(
    "line", [line for text in examples(["", "sh"]) for line in re.findall(r"(?m)^bakeoff .*", text)]
)
def test_an_example_command_is_understood(line):
    _, command, *words = shlex.split(line.partition(" >")[0], comments=True)
    parser = argparse.ArgumentParser("bakeoff", exit_on_error=False)
    import_module(f"pytest_bakeoff.cli.{command}").configure(parser)
    assert parser.parse_known_args(words)[1] == []


@pytest.mark.parametrize(
    "text", [text for text in examples(["json"]) if text.startswith('[{"name"')]
)
def test_an_example_of_agents_loads(text, tmp_path):
    (tmp_path / "agents.json").write_text(text)
    assert read_agents(tmp_path / "agents.json")
