from pytest_bakeoff.reports.layout import table


def test_names_are_shown_as_written():
    rows = [("agent", "rate"), ("[bold]a[/] :smile:", "5%"), ("和", "[1]")]
    assert table(rows, indent="  ") == [
        "  agent               rate",
        "  [bold]a[/] :smile:    5%",
        "  和                   [1]",
    ]


def test_a_long_name_stays_whole_on_its_own_line():
    assert table([("agent", "rate"), ("a" * 78, "5%")]) == ["agent  rate", "a" * 78, "         5%"]
