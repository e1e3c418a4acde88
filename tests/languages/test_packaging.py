"""The audit learns about the packages of a plugin's language from its Packaging alone."""

import re

import pytest

from pytest_bakeoff import hookimpl
from pytest_bakeoff.audit.auditor import Auditor
from pytest_bakeoff.languages.files import FileConventions
from pytest_bakeoff.languages.language import Language
from pytest_bakeoff.languages.packaging import Packaging
from pytest_bakeoff.preparation.harness import Harness
from tests.repositories import Repository, make_fix

BUGGY, FIXED = "square(x) is x plus x\n", "square(x) is x times x\n"


class ToyFiles(FileConventions):
    def is_manifest(self, path):
        return path == "toy.mod"


class ToyPackaging(Packaging):
    def __init__(self, cache):
        self._cache = cache

    def dependencies_in(self, path, lines, text):
        return re.findall(r"require (\S+)", "\n".join(lines))

    def host_folders(self):
        return [self._cache]

    def installed_copies(self, paths, folders):
        return [(path, copy) for top in folders for path in paths for copy in top.glob(f"*/{path}")]


class ToyPlugin:
    def __init__(self, packaging):
        self._packaging = packaging

    @hookimpl
    def bakeoff_languages(self):
        return [Language("toy", ToyFiles(["toy"], r".*_test"), packaging=self._packaging)]


@pytest.fixture
def evidence(tmp_path):
    fix = make_fix(
        Repository(tmp_path / "repo"),
        {"maths.toy": BUGGY, "toy.mod": "require old\n"},
        {"maths.toy": FIXED, "toy.mod": "require old\nrequire bignum\n"},
        {"maths_test.toy": "square(3) is 9\n"},
        statement="The square of 3 comes out as 6.",
    )
    (tmp_path / "cache/maths-2.0").mkdir(parents=True)
    (tmp_path / "cache/maths-2.0/maths.toy").write_text(FIXED)

    def evidence(packaging):
        audit = Auditor(Harness("none", plugins=[ToyPlugin(packaging)])).audit(fix.task())
        return " ".join(finding.evidence for finding in audit.findings)

    return evidence


def test_a_new_dependency_and_an_installed_fix_are_reported(evidence, tmp_path):
    found = evidence(ToyPackaging(tmp_path / "cache"))
    assert "adds the dependency bignum in toy.mod" in found
    assert str(tmp_path / "cache/maths-2.0/maths.toy") in found


def test_the_base_class_finds_neither(evidence):
    found = evidence(Packaging())
    assert "bignum" not in found
    assert "installed copy" not in found
