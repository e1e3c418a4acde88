import json
import re

from markdown_it import MarkdownIt

from tests.store.rows import rows

NAME = "<img src=x>|**b** [l](x) `c` ``` @team #12 https://x.test &amp; \\"


def rendered(command_on, results, *options):
    markdown = command_on(results, "report", "--format=markdown", *options)[1]
    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown)


def test_the_answer_comes_before_the_table(command_on):
    page = rendered(command_on, rows("P " * 20, agent="a") + rows("F " * 20, agent="b"))
    assert page.index("<strong>Use a:") < page.index("<table>") < page.index(">20/20</td>")


def test_names_and_reasons_stay_text_and_mention_nobody(command_on):
    def tags(name):
        results = [
            *rows("P P", agent=name, label=name),
            *rows("F E", agent=name, label=f"{name}2", reason=name),
            *rows("P P", agent="other", label=f"{name}2"),
        ]
        page = rendered(command_on, results, f"--baseline={name}")
        prose = re.sub("<pre>.*</pre>", "", page, flags=re.DOTALL)
        assert not re.search(r"@\w|#\d|://", prose)
        return re.findall(r"<(\w+)", page)

    assert tags(NAME) == tags("1. one") == tags("- dash") == tags("plain")


def test_a_baseline_adds_the_drift_to_every_format(command_on):
    results = rows("P " * 8, label="v1") + rows("F " * 8, label="v2")
    for form in ("text", "markdown", "html", "json"):
        code, out, _ = command_on(results, "report", f"--format={form}", "--baseline=v1")
        assert (code, "Regression: a (pass rate)." in out) == (0, True)
    assert json.loads(out)["drift"]["baseline"] == "v1"


def test_a_regression_comes_first_and_each_of_its_tasks_has_a_row(command_on):
    results = rows("P " * 8, label="v1") + rows("F " * 8, label="v2")
    page = rendered(command_on, results, "--baseline=v1")
    assert page.index("Regression: a") < page.index("<table>")
    assert page.count(">worse</td>") == 8
