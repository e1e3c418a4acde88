import pytest

from pytest_bakeoff.languages.layout import Layout
from pytest_bakeoff.registry import Registry

MODULES = """src/a.test.ts src/a.spec.jsx src/__tests__/a.js test/app.use.js test/acceptance/auth.js
test.js spec/a_spec.rb pkg/a_test.go crates/x/tests/a.rs src/test/java/ATest.java
App.Tests/ATests.cs tests/Unit/ATest.php test/a.bats"""
SUPPORT = """test/support/env.js test/fixtures/a.js tests/testHelpers.js src/__mocks__/fs.js
src/__snapshots__/a.test.ts.snap typings/index.test-d.ts test/types.test-d.ts test/vitest.config.ts
spec/spec_helper.rb crates/x/tests/common/mod.rs src/test/resources/a.json App.Tests/Builder.cs"""
SOURCE = """index.js lib/test.js src/latest.ts src/spec/parse.js src/test-utils.js src/App.vue
src/main/java/LoadTest.java src/main/java/Contest.java lib/a.rb App/A.cs src/A.php bin/tool.sh
pkg/a.go"""
NEITHER = """package.json jest.config.js .prettierrc.js typings/index.d.ts dist/index.js
examples/a.js public/a.min.js scripts/release.sh README.md go"""
LAYOUT = Layout(Registry().languages, f"{MODULES} {SUPPORT} {SOURCE} {NEITHER}".split())


@pytest.mark.parametrize(
    ("paths", "roles"),
    [
        (MODULES, (True, True, False)),
        (SUPPORT, (False, True, False)),
        (SOURCE, (False, False, True)),
        (NEITHER, (False, False, False)),
    ],
    ids=["modules", "support", "source", "neither"],
)
def test_files_are_told_apart_in_each_language(paths, roles):
    questions = (LAYOUT.is_test_module, LAYOUT.is_test, LAYOUT.is_source)
    found = {path: tuple(ask(path) for ask in questions) for path in paths.split()}
    assert found == dict.fromkeys(found, roles)
