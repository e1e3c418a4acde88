from collections import Counter
from types import SimpleNamespace

from pytest_bakeoff.session.sampling import sample_tasks

TASKS = [
    SimpleNamespace(id=f"{repo}-{number}", repo_name=repo)
    for repo, size in {"large": 60, "medium": 30, "small": 10}.items()
    for number in range(size)
]


def test_a_sample_ignores_the_order_of_the_file_and_holds_every_smaller_one():
    everything = sample_tasks(TASKS, 1000)
    assert sorted(everything) == sorted(task.id for task in TASKS)
    for size in (1, 7, 50):
        assert sample_tasks(reversed(TASKS), size) == everything[:size]


def test_each_repository_has_its_share():
    shares = Counter(name.partition("-")[0] for name in sample_tasks(TASKS, 10))
    assert shares == {"large": 6, "medium": 3, "small": 1}


def test_a_later_release_draws_the_same_sample():
    assert sample_tasks(TASKS, 3) == ["large-57", "medium-24", "large-46"]
