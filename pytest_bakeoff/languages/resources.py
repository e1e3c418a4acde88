"""Recognises, by path alone, the files other than code that a product may be made of."""

from __future__ import annotations

import re

# Prose about the project, its tools' files, and what a test of behaviour does not look at.
_NEVER = re.compile(
    r"""(^|/)(
        \.[^/]+
      | (docs?|documentation|examples?|benchmarks?|dist|vendor|ci|changelog\.d|news(fragments)?)/.*
      | (readme|changelog|changes|history|news|release[-_]notes|licen[cs]e|copying|notice|authors
          |contribut(ing|ors)|agents|claude|todo|version)(\.(md|rst|txt|adoc))?$
      | (docker|container|make|just|proc|jenkins)file[^/]*$ | (docker-)?compose[^/]*\.ya?ml$
      | [jt]sconfig[^/]*\.json$ | (tox|pytest|mypy)\.ini$ | py\.typed$
    )
    | \.(png|jpe?g|gif|webp|ico|svg|pdf|webm|mp[34]|woff2?|[ot]tf|eot|s?css|sass|less|map|mo|lock
        |pyi|dockerfile)$""",
    re.IGNORECASE | re.VERBOSE,
)
_TEMPLATE_OR_SQL = re.compile(
    r"(^|/)(templates|migrations)/"
    r"|\.(sql|j2|jinja2?|mako|twig|erb|haml|hbs|ejs|pug|liquid|mustache|tmpl|gohtml|heex|cshtml)$"
)
_TEST_DATA = re.compile(r"(^|/)[^/]*(fixture|golden|expected|snapshot)[^/]*/", re.IGNORECASE)
_PROSE = re.compile(r"\.(mdx?|rst|adoc)$")
_CONFIGURATION = re.compile(
    r"(^|/)\.|\.(toml|ini|cfg|conf|ya?ml|json[c5]?|xml|properties|neon|mk)(\.dist)?$"
    r"|(^|/)\w+(file|rc)$"
)
_DOCUMENTATION = re.compile(
    r"(^|/)((docs?|documentation)/|(readme|change(s|log)|history|news|release[-_]notes)[^/]*$)",
    re.IGNORECASE,
)


def could_be_resource(path: str) -> bool:
    """Whether the file is not plainly documentation, a tool's configuration, a picture or style."""
    return not _NEVER.search(path)


def is_template_or_sql(path: str) -> bool:
    """Whether its name shows the file to be a template, SQL or a migration."""
    return bool(_TEMPLATE_OR_SQL.search(path)) and not _TEST_DATA.search(path)


def is_prose(path: str) -> bool:
    """Whether the file is in a markup language for documents."""
    return bool(_PROSE.search(path))


def is_documentation(path: str) -> bool:
    """Whether the file is a document, a changelog, or in a folder of documentation."""
    return is_prose(path) or bool(_DOCUMENTATION.search(path))


def is_configuration(path: str) -> bool:
    """Whether the file is hidden, or has the kind of name that tools read their settings from."""
    return bool(_CONFIGURATION.search(path))
