"""Names, switches and lists of tasks, as people write them."""

from datetime import date

import pytest

from elude import Spec, SpecError
from elude.spec.reading import read_bytes


def parse(text):
    return Spec.parse(read_bytes(text.encode()).data).to_dict()


def test_in_python_a_name_may_be_a_number_or_a_date():
    problem = {"kind": "world", "species": [{"name": 1.5}]}
    stored = Spec.parse({"name": date(2027, 1, 2), "tags": 7, "problem": problem}).to_dict()
    assert (stored["name"], stored["tags"], stored["problem"]["species"][0]["name"]) == ("2027-01-02", ["7"], "1.5")


@pytest.mark.parametrize("word", ["off", "No", "false"])
def test_every_switch_takes_the_same_words(word):
    lake = parse(f"fan_out: {word}\nproblem: {{kind: gym, env: FrozenLake-v1, parameters: {{is_slippery: {word}}}}}")
    assert lake["problem"]["parameters"]["is_slippery"] is False
    assert lake["fan_out"] == "off"
    assert parse(f"problem: {{kind: maze, wrap: {word}}}")["problem"]["wrap"] is False


@pytest.mark.parametrize("tasks", ["[grazing, grazing, grazing, survival]", "Grazing + grazing"])
def test_a_task_that_is_listed_twice_is_refused(tasks):
    with pytest.raises(SpecError, match="'grazing' is listed more than once"):
        parse(f"problem: {{kind: world, phases: [{{tasks: {tasks}}}]}}")
