from pytest_bakeoff.reports.drift import compare
from pytest_bakeoff.reports.forecast import Workload, forecast
from pytest_bakeoff.reports.pilot import PilotForecast, tasks_needed
from pytest_bakeoff.reports.summary import summarize
from tests.store.rows import row, rows

TEN_MORE = [(f"later{number}", "a") for number in range(10)]


def priced(*costs, **fields):
    return [row(task=f"t{task}", cost_usd=cost, **fields) for task, cost in enumerate(costs)]


def told(results, trials=TEN_MORE, max_cost=None):
    return " ".join(PilotForecast(results, Workload(trials), max_cost).sentences())


def test_more_trials_of_the_same_tasks_do_not_narrow_the_interval():
    once = priced(1, 2, 3, 5)
    left = Workload(TEN_MORE)
    assert left.cost(once + priced(1, 2, 3, 5, trial=2)) == left.cost(once)
    assert left.cost(once).interval.low < left.cost(once).expected == 27.5


def test_a_lost_attempt_is_part_of_what_a_trial_costs():
    assert Workload(TEN_MORE).cost([row("error", cost_usd=1), row(cost_usd=2)]).expected == 30


def test_the_time_allows_for_workers_and_limits_and_includes_grading():
    earlier = [row(agent_seconds=1, trial_seconds=60)]
    assert Workload(TEN_MORE, workers=4).time(earlier).expected == 150
    assert Workload(TEN_MORE, workers=100).time(earlier).expected == 60
    assert Workload(TEN_MORE, workers=4, limits={("a",): 2}).time(earlier).expected == 300
    pilot = PilotForecast(earlier, Workload(TEN_MORE, workers=4, limits={("a",): 1}))
    assert "Time: about 11 min with 4 workers" in " ".join(pilot.sentences())


def test_a_tiny_or_wild_sample_is_not_passed_off_as_a_range():
    assert "about $16.00. Spent" in told(priced(1, 1 + 2 / 3))
    assert "An interval takes at least 3 tasks" in told(priced(1, 2))
    assert "or any amount more)" in told(priced(0.1, 1, 30))


def test_unknown_costs_are_named_and_never_count_as_zero():
    assert "Cost: unknown" in told(priced(None, None))
    partly = told(priced(2, 2, 2, None))
    assert "Spent: >=$6.00. Left to pay: about $20.00. " in partly
    assert "The cost of 1 trial is not fully known" in partly
    both = [*TEN_MORE, ("later0", "b")]
    assert "leaves out b, whose cost is unknown" in told(priced(2) + priced(None, agent="b"), both)
    assert forecast(Workload(both), priced(2)).endswith("$20.00 plus the unknown cost of b.")


def test_a_cap_that_the_run_would_reach_is_named():
    assert "The cap of $21.00 would stop" in told(priced(2), max_cost=21)
    assert "cap" not in told(priced(2), max_cost=22)


def test_the_tasks_needed_follow_the_margin_and_leave_controls_out():
    one = rows("P F P F P") + rows("P P P P P", agent="gold", agent_config={"preset": "gold"})
    two = one + rows("P P F F P", agent="b")
    assert "for the gate to catch a drop of 5 points" in tasks_needed(one, 5, 40, 1)
    assert "roughly 1,900 to show that one of 2 agents is 5 points" in tasks_needed(two, 5, 40, 1)
    assert "roughly 130 " in tasks_needed(two, 20, 40, 1)
    assert "has only 40, enough for about 39 points." in tasks_needed(two, 5, 40, 1)
    assert "has 200, which is enough." in tasks_needed(two, 20, 200, 1)
    assert "too few were scored" in tasks_needed(rows("P") + rows("F", agent="b"), 5, 40, 1)


def test_a_pilot_is_not_incomplete_and_passes_the_gate_only_once_it_is_continued():
    baseline = rows("P P P P", label="v0")
    pilot = rows("P P P", sample="3/4", planned=3)
    summary = summarize(pilot)
    assert summary.missing == ["A pilot, on 3 of 4 tasks."]
    assert "This is a pilot" in summary.recommendation.why
    assert "only a pilot" in compare(baseline, pilot).gate_problem
    assert compare(baseline, [*pilot, row(task="t3", planned=4)]).gate_problem is None


def test_a_pilot_lacks_a_shard_only_if_it_lacks_a_task():
    def missing(sample):
        return summarize(rows("P P", sample=sample, shard="1/2", planned=2)).missing

    assert missing("2/9") == ["A pilot, on 2 of 9 tasks."]
    assert missing("3/9") == ["A pilot, on 2 of 9 tasks.", "Missing: shard 2/2."]
