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
    row = re.search(rf"(?m)^\|.*`bakeoff {command}`.*\((\w+\.md)\) \|$", DOCS["reference.md"])
    assert row, "It is not in the table of the public interface."
    assert f"bakeoff {command}" in DOCS[row[1]]
    assert missing(flags, DOCS[row[1]]) == []


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("running.md", [name for option in OPTIONS for name in (option.flag, option.key)]),
        ("reference.md", Task.__struct_fields__),
        ("reference.md", Result.__struct_fields__),
        ("environments.md", Settings.__struct_fields__),
        ("agents.md", AgentConfig.__struct_fields__),
        ("agents.md", [f"{{{name}}}" for name in NAMES]),
        ("extending.md", [name for name in vars(hookspecs) if name.startswith("bakeoff_")]),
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


def test_the_readme_gives_the_test_command_of_ci():
    targets = re.search(r"(?m)^make --keep-going (.*)", (ROOT / ".ci/run").read_text("utf-8"))[1]
    assert f"make {targets} " in (ROOT / "README.md").read_text("utf-8")


def test_the_paths_in_the_architecture_page_exist():
    paths = re.findall(r"`([\w/]+(?:/|\.py))`", DOCS["architecture.md"])
    assert paths
    roots = (ROOT, ROOT / "pytest_bakeoff")
    assert [path for path in paths if not any((root / path).exists() for root in roots)] == []


def examples(language):
    pages = [(ROOT / "README.md").read_text("utf-8"), *DOCS.values()]
    blocks = (block for page in pages for block in re.findall(r"(?ms)^```(\w*)\n(.*?)^```", page))
    return [text for kind, text in blocks if kind in language]


@pytest.mark.parametrize(
    "line", [line for text in examples(["", "sh"]) for line in re.findall(r"(?m)^bakeoff .*", text)]
)
def test_an_example_command_is_understood(line):
    _, command, *words = shlex.split(re.split(r" [>|]", line)[0], comments=True)
    parser = argparse.ArgumentParser("bakeoff", exit_on_error=False)
    import_module(f"pytest_bakeoff.cli.{command}").configure(parser)
    assert parser.parse_known_args(words)[1] == []


@pytest.mark.parametrize("code", [code for code in examples(["python"]) if "@hookimpl" in code])
def test_an_example_hook_returns_named_parts(code):
    module = {}
    exec(code, module)
    (hook,) = module.keys() & vars(hookspecs).keys() & set(re.findall(r"def (\w+)", code))
    (part,) = module[hook]()
    assert f'"{part.name}"' in code


@pytest.mark.parametrize(
    "text", [text for text in examples(["json"]) if text.startswith('[{"name"')]
)
def test_an_example_of_agents_loads(text, tmp_path):
    (tmp_path / "agents.json").write_text(text)
    assert read_agents(tmp_path / "agents.json")
