from pathlib import Path

import numpy as np
import pytest

import elude
from elude.running.local import prepare

EXAMPLES = Path(__file__).parents[2] / "examples" / "world"


def final_world_scores(result, strategies):
    batch = elude.Batch(strategies, result.spec.problem.iterations, held_out=True)
    return result.spec.problem.score(batch).fitness.mean()


@pytest.mark.parametrize("name", ["overrides", "senses", "drift", "species", "obstacles"])
def test_each_kind_of_change_is_learned(name):
    result = elude.run(EXAMPLES / f"{name}.yaml", threads=1)
    problem = result.spec.problem
    assert final_world_scores(result, problem.space.sample(np.random.default_rng(0), 64)) < 0.1
    assert result.summary["final"] > 0.5
    assert not result.summary["warnings"]
    if len(problem.spans) > 1:  # what it knew before the change was not enough
        before = np.tile(result.strategies[problem.spans[0].last], (16, 1))
        assert final_world_scores(result, before) < result.summary["final"] - 0.25


def test_the_other_examples_are_what_they_say():
    assert prepare(EXAMPLES / "paper.yaml").problem.settings == prepare({"problem": "world"}).problem.settings
    assert len(prepare(EXAMPLES / "random-sequence.yaml").problem.spans) == 8
