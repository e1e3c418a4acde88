import json

from pytest_bakeoff.cli import main
from pytest_bakeoff.reports.drift import compare, drift_json
from pytest_bakeoff.reports.drift_text import drift_lines
from pytest_bakeoff.reports.summary import summarize
from pytest_bakeoff.stats.power import minimum_detectable_effect
from pytest_bakeoff.stats.rates import Tally
from tests.store.rows import row, rows, write_rows


def shard_files(folder, label, numbers):
    return [
        str(
            write_rows(
                folder / f"{number}.jsonl",
                [
                    row(
                        task=f"t{number}",
                        label=label.format(number),
                        shard=f"{number}/3",
                        planned=1,
                    )
                ],
            )
        )
        for number in numbers
    ]


def test_shards_are_one_run_even_with_labels_of_their_own_and_count_once(tmp_path, capsys):
    files = shard_files(tmp_path, "run-20260101-00000{}", [1, 3])
    assert main(["report", *files, files[0], "--format=json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["agents"][0]["trials"], report["missing"]) == (2, ["Missing: shard 2/3."])


def test_shards_of_runs_that_the_user_named_are_not_pooled(tmp_path, capsys):
    assert main(["report", *shard_files(tmp_path, "v{}", [1, 2]), "--format=json"]) == 0
    assert json.loads(capsys.readouterr().out)["agents"][0]["trials"] == 1


def test_the_gate_takes_all_shards_and_does_not_pass_without_one(tmp_path):
    files = shard_files(tmp_path, "v1", [1, 2, 3])
    gate = ["drift", "--fail-on-regression", "--baseline", *files, "--current"]
    assert (main([*gate, *files]), main([*gate, *files[:2]])) == (0, 1)


def test_a_pilot_that_goes_on_in_shards_is_judged_by_their_plans():
    pilot = [row(task="t0", sample="1/3", planned=1)]
    first, second = ([row(task=f"t{n}", shard=f"{n}/3", planned=2)] for n in (1, 2))
    assert summarize(pilot + first).missing == ["Missing: shard 2/3, 3/3."]
    # The third shard had only the pilot's task, and so left no row.
    assert summarize(pilot + first + second).missing == ["Missing: 1 of 4 trials."]


def test_missing_trials_are_counted_and_named():
    results = rows("PP P", planned=6)
    assert summarize(results).missing == ["Missing: 3 of 6 trials, among them t1[a-2]."]
    assert "missing" in compare(rows("PP PP PP"), results).gate_problem
    assert compare(results, rows("PP PP")).missing == [
        "Missing: 3 of 6 trials, among them t1[a-2] (in the baseline run)."
    ]
    assert summarize(rows("PP PP", planned=4)).missing == []


def test_tasks_that_no_agent_or_every_agent_solves_are_named_despite_the_controls():
    gold = rows("P P P", agent="g", agent_config={"preset": "gold"})
    summary = summarize(rows("PP FF PP") + rows("PP FF PF", agent="b") + gold)
    assert (summary.solved_by_all, summary.solved_by_none) == (["t0"], ["t1"])


def test_drift_says_what_flipped_what_changed_and_what_would_catch_less():
    before = rows("PP PF FF " * 4, agent_version="1.0", agent_config={"timeout": 60})
    after = rows("FF PP FF " + "PP PF FF " * 3, agent_version="1.1", agent_config={})
    drift = compare(before, after, wanted_effect=15)
    text = " ".join(" ".join(drift_lines(drift)).split())
    assert "Worse on 1 task: t0 (2/2 to 0/2). Better on 1 task: t1 (1/2 to 2/2)." in text
    assert 'timeout from 60 to null; agent_version from "1.0" to "1.1"' in text
    needed = drift_json(drift)["agents"][0]["needed"]["tasks"]
    assert f"To catch 15 points would take {needed} tasks" in text
    tallies = [Tally(2, 2), Tally(1, 2), Tally(0, 2)]
    enough, too_few = (tallies * (needed // 3 + extra) for extra in (1, -1))
    assert minimum_detectable_effect(enough, enough) <= 0.15
    assert minimum_detectable_effect(too_few, too_few) > 0.15
