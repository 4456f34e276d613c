from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import elude
from elude.plugins.conformance import assert_conforms
from tests.toys import register


class Stepper(elude.Learner):
    """Asks for a few candidates at a time."""

    kind = "test-stepper"
    columns = ("rounds",)
    informed = True

    class Settings(elude.Settings):
        sizes: tuple[int, ...] = (2, 3)
        fewest: int | None = 30

    def __init__(self, settings, space, rng):
        super().__init__(settings, space, rng)
        self.point, self.rounds, self.told = space.sample(rng, 1)[0], 0, 0

    @classmethod
    def evaluations_per_iteration(cls, settings):
        return settings.fewest

    def ask(self):
        size = self.settings.sizes[self.rounds % len(self.settings.sizes)]
        steps = self.rng.normal(0, 0.05, (size, self.space.dimension)) * np.arange(size)[:, None]
        self.asked = self.space.clip(self.point + steps * (self.space.high - self.space.low))
        return self.asked

    def tell(self, fitness):
        assert len(fitness) == len(self.asked)
        assert (fitness < np.inf).all()
        self.point = self.asked[fitness.argmax() if fitness.max() > -np.inf else -1]
        self.rounds, self.told = self.rounds + 1, self.told + len(fitness)
        return elude.Report({"rounds": self.rounds}, [{"kind": "told", "so_far": self.told}])

    def on_change(self):
        return elude.Report(events=[{"kind": "informed", "so_far": self.told}])

    def recommend(self):
        return self.point


class Counter(elude.Problem):
    """Fitness follows from an evaluation's number. Every fourth is invalid, and the answers share one buffer."""

    kind = "test-counter"
    counts = ("index",)
    folded = ("first", "size", "total")

    class Settings(elude.Settings):
        iterations: int = 25
        budget: int = 300

    buffer = np.zeros((2, 100))

    @property
    def budget(self):
        return self.settings.budget

    def bounds(self):
        return [0, 0], 1

    def epoch(self, iteration, evaluation):
        return evaluation // 7

    def evaluate(self, batch):
        rows = np.arange(len(batch))
        fitness, index = self.buffer[:, : len(batch)]
        fitness[:], index[:] = (
            batch.evaluation if batch.held_out else worth(batch.evaluation + rows),
            batch.index + rows,
        )
        return elude.Scores(fitness, {"index": index})

    def fold(self, state, batch, scores):
        assert batch.index == 0
        return elude.Report({"first": batch.evaluation, "size": len(batch), "total": np.nansum(scores.fitness)})


def worth(numbers):
    return np.where(numbers % 4 == 3, np.nan, numbers * 37 % 1009)


@pytest.fixture(scope="module", autouse=True)
def toys():
    with pytest.MonkeyPatch.context() as patch:
        register(patch, Stepper)
        register(patch, Counter)
        yield


SIZES = st.lists(st.integers(1, 9), min_size=1, max_size=5)


@settings(max_examples=25)
@given(SIZES, st.integers(2, 25))
def test_an_iteration_of_many_rounds_is_measured_as_one(sizes, fewest):
    result = elude.run({"problem": Counter.kind, "learner": {"kind": Stepper.kind, "sizes": sizes, "fewest": fewest}})
    rounds = np.cumsum(np.resize(sizes, 400))
    ends = [0]
    while ends[-1] < 300:
        ends.append(rounds[rounds >= ends[-1] + fewest][0])
    assert result.iteration == len(ends) - 1
    for row, (start, end) in enumerate(pairwise(ends)):
        fitness = worth(np.arange(start, end))
        expected = {
            **{"best": np.nanmax(fitness), "mean": np.nanmean(fitness), "invalid": np.isnan(fitness).sum()},
            **{"index": np.nanargmax(fitness), "first": start, "size": end - start, "total": np.nansum(fitness)},
            **{"rounds": (rounds <= end).sum(), "held_out": end - 1 if row % 10 == 9 else np.nan},
        }
        assert {name: result.metrics[name][row] for name in expected} == pytest.approx(expected, nan_ok=True)
    told, informed = ([e["so_far"] for e in result.events if e["kind"] == kind] for kind in ("told", "informed"))
    assert told == rounds[rounds <= ends[-1]].tolist()
    assert informed == [now for before, now in pairwise([0, *told[:-1]]) if now // 7 != before // 7]


def test_a_learner_of_many_rounds_conforms():
    assert_conforms(Stepper.kind)


def test_a_learner_that_declares_no_size_is_stopped_early_if_the_budget_would_take_too_many_iterations():
    learner = {"kind": Stepper.kind, "sizes": [1], "fewest": None}
    with pytest.raises(elude.EludeError, match="about 15,000,000 iterations"):
        elude.run({"problem": {"kind": "moving-peaks", "environments": 3000}, "learner": learner})
