import json

import pytest

from pytest_bakeoff.formats.agents import AgentConfig, read_agents

TDD = "Test first.\n\n{statement}"


@pytest.fixture
def expand(saved):
    def read(matrix, **entry):
        text = json.dumps([{"name": "a", "command": "true", **entry, "matrix": matrix}])
        return {agent.config.name: agent for agent in read_agents(saved("agents.json", text))}

    return read


def test_each_combination_is_an_agent_in_the_order_of_the_file(expand):
    agents = expand({"model": ["small", "x/big"], "style": {"plain": {}, "tdd": {"prompt": TDD}}})
    assert list(agents) == ["a/small/plain", "a/small/tdd", "a/x/big/plain", "a/x/big/tdd"]
    _, config, variant = agents["a/x/big/tdd"]
    assert config == AgentConfig(name="a/x/big/tdd", command="true", model="x/big", prompt=TDD)
    assert (variant.experiment, variant.index) == ("a", 3)
    assert list(variant.axes.items()) == [("model", "x/big"), ("style", "tdd")]


@pytest.mark.parametrize(
    ("matrix", "names"),
    [
        ({"timeout": [60, 0.5, None]}, ["a/60", "a/0.5", "a/default"]),
        ({"args": [[], ["-v"]]}, ["a/args-1", "a/args-2"]),
        ({"env": [{}, {"API_KEY": "secret"}]}, ["a/env-1", "a/env-2"]),
        ({"prompt": [None, TDD, "{statement}"]}, ["a/default", "a/prompt-2", "a/prompt-3"]),
    ],
)
def test_a_listed_value_is_named_by_itself_or_its_position(expand, matrix, names):
    assert list(expand(matrix)) == names


def test_axes_override_the_entry_and_add_to_its_lists_and_objects(expand):
    first = {"model": "new", "timeout": None, "args": ["-b"], "files": {"x": None, "y": "1"}}
    second = {"model": "new", "args": ["-c"], "files": {"z": "2"}, "env": {"B": "2"}}
    entry = {"model": "old", "timeout": 5, "args": ["-a"], "files": {"x": "0"}, "env": {"A": "1"}}
    agents = expand({"one": {"off": {}, "on": first}, "two": {"off": {}, "on": second}}, **entry)
    assert agents["a/off/off"].config == AgentConfig(name="a/off/off", command="true", **entry)
    assert agents["a/on/on"].config == AgentConfig(
        name="a/on/on",
        command="true",
        model="new",
        args=["-a", "-b", "-c"],
        files={"x": None, "y": "1", "z": "2"},
        env={"A": "1", "B": "2"},
    )


def test_max_parallel_is_shared_by_the_agents_that_it_is_given_to(expand):
    speeds = {"usual": {}, "slow": {"max_parallel": 1}}
    agents = expand({"speed": speeds, "model": ["x", "y"]}, max_parallel=4).values()
    groups = [(agent.variant.parallel_group, agent.config.max_parallel) for agent in agents]
    assert groups == [("a", 4)] * 2 + [("a speed=slow", 1)] * 2


@pytest.mark.parametrize(
    ("axis", "message"),
    [
        ('"timout": [1]', "unknown axis 'timout'. Did you mean 'timeout'?"),
        ('"name": ["x"]', "'name' cannot be an axis"),
        ('"timeout": []', "the axis 'timeout' has no values"),
        ('"style": {}', "the axis 'style' has no values"),
        ('"timeout": 5', "must be a list of values"),
        ('"timeout": [1, 2, 1]', "values 1 and 3 of the axis 'timeout' are the same"),
        ('"timeout": [1, 0]', "'timeout' is 0"),
        ('"model": ["z"]', "'model' is given twice"),
        ('"style": {"x": {}, "x": {}}', "'x' is given twice"),
        ('"style": {"": {}}', "has an empty name"),
        ('"style": {"x": "text"}', "must be an object of the keys that it sets"),
        ('"style": {"x": {"promt": null}}', "Did you mean 'prompt'?"),
        ('"style": {"x": {"matrix": {}}}', "cannot set 'matrix'"),
        ('"style": {"x": {"prompt": "Fix {it}."}}', "has no {statement}"),
        ('"style": {"x": {"model": "big"}}', "give 'model' different values"),
        ('"style": {"x": {"files": {"f": "2"}}}', "give 'f' in 'files' different values"),
        ('"style": {"x": {"env": {"B": "1"}}}', "Write both in the same form"),
    ],
)
def test_a_bad_axis_is_refused_at_its_own_line(saved, refusal, axis, message):
    text = f"""[{{"name": "other", "command": "true", "matrix": {{"style": {{"x": {{}}}}}}}},
      {{"name": "a", "command": "echo '{{\\"timeout\\": 1'", "env": ["A"], "matrix": {{
        "model": ["x"], "files": [{{"f": "1"}}],
        {axis}}}}}]"""
    error = refusal(lambda: read_agents(saved("agents.json", text)))
    assert error.startswith("agents.json:4: ")
    assert message in error


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        ({}, "'matrix' must be an object of axes"),
        ([{"model": "x"}], "'matrix' must be an object of axes"),
        ({"model": ["x/y", "x"], "b": {"z": {}, "y/z": {}}}, "'a/x/y/z' is already used"),
        ({"command": [None]}, "'a/default' has no 'preset' and no 'command'"),
        ({f"axis{n}": {"x": {}, "y": {}} for n in range(40)}, "makes 1,099,511,627,776 agents"),
    ],
)
def test_a_bad_matrix_is_refused(expand, refusal, matrix, message):
    assert message in refusal(lambda: expand(matrix))


@pytest.mark.parametrize("env", [{"API_KEY": "dummy-key", "PORT": 80}, "API_KEY=dummy-key"])
def test_a_bad_env_is_refused_without_its_keys(expand, refusal, env):
    error = refusal(lambda: expand({"env": [env]}))
    assert "'env' has a value of the wrong type" in error
    assert "dummy-key" not in error


@pytest.mark.parametrize("name", ["a", "a/x"])
def test_no_other_agent_may_have_a_name_of_a_matrix(saved, refusal, name):
    entries = [{"name": "a", "preset": "noop", "matrix": {"model": ["x"]}}]
    path = saved("agents.json", json.dumps([*entries, {"name": name, "preset": "noop"}]))
    assert f"{name!r} is already used" in refusal(lambda: read_agents(path))
