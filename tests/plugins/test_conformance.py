import itertools

import numpy as np
import pytest

import elude
from elude import kinds
from elude.plugins.conformance import assert_conforms, check
from tests.plugins.specs import FAULTY
from tests.serving import run_cli

INSTALLED = [name for known in kinds.registries.values() for name in known.names() if name not in known._added]


@pytest.mark.parametrize("name", INSTALLED)
def test_every_registered_kind_conforms(name):
    assert_conforms(name)


class Slope(elude.Problem):
    kind = "slope"

    class Settings(elude.Settings):
        iterations: int = 100

    def bounds(self):
        return [0, 0], [1, 1]

    def evaluate(self, batch):
        return batch.candidates.sum(axis=1)


class Keeper(elude.Learner):
    kind = "keeper"
    best, best_fitness = None, -np.inf

    def ask(self):
        self.asked = self.space.sample(self.rng, 8)
        return self.asked

    def tell(self, fitness):
        if self.best is None or fitness.max() > self.best_fitness:
            self.best, self.best_fitness = self.asked[fitness.argmax()], fitness.max()

    def recommend(self):
        return self.best


def broken_rules(problem=None, learner=None):
    kinds.problems.add(type("Changed", (Slope,), problem or {}))
    kinds.learners.add(type("Changed", (Keeper,), learner or {}))
    return [outcome.rule for outcome in check({"problem": "slope", "learner": "keeper"}) if outcome.breach]


def test_sound_kinds_pass():
    assert broken_rules() == []


def scaling_in_place(self, batch):
    batch.candidates[:] /= 2
    return batch.candidates[:, 0]


def asking_wide(self):
    self.asked = self.space.sample(self.rng, 8) * 1.1
    return self.asked


def weighing_by_fitness(self, fitness):
    with np.errstate(all="ignore"):
        self.best = fitness @ self.asked / fitness.sum()


calls = itertools.count()
CUT = "fitness is the same however a batch is cut"


@pytest.mark.parametrize(
    ("changes", "rule"),
    [
        ({"bounds": lambda _: ([1, 0], [0, 1])}, "bounds are finite and in order"),
        ({"evaluate": lambda _, batch: batch.candidates[:, 0] - batch.candidates.mean()}, CUT),
        ({"evaluate": lambda self, batch: np.random.default_rng(self.seed).random(len(batch))}, CUT),
        ({"evaluate": lambda _, batch: np.full(len(batch), next(calls))}, "equal seeds give equal runs"),
        ({"evaluate": scaling_in_place}, "candidates are left unchanged"),
        ({"evaluate": lambda self, batch: batch.candidates[:, 0] / self.iterations}, "extending keeps the past"),
        ({"fitness_range": (0, 1)}, "fitness stays in its declared range"),
        ({"summarize": lambda self, run: Slope.summarize(self, run) | {"x": np.nan}}, "results are strict json"),
        ({"summarize": lambda _, run: {"last": run.metrics["best"][-1]}}, "results are strict json"),
        ({"charts": lambda *_: [elude.Chart("a", "A", (elude.Series("b", "B"),))]}, "charts show recorded columns"),
    ],
)
def test_a_problems_breach_is_found(changes, rule):
    assert rule in broken_rules(problem=changes)


@pytest.mark.parametrize(
    ("changes", "rule"),
    [
        ({"save": lambda _: {}}, "checkpoints restore exactly"),
        ({"save": lambda _: {"seen": set()}}, "checkpoints restore exactly"),
        ({"ask": asking_wide}, "candidates respect the bounds"),
        ({"tell": weighing_by_fitness}, "any sign and scale of fitness works"),
        ({"tell": weighing_by_fitness}, "invalid fitness never wins"),
        ({"recommend": lambda self: self.space.sample(self.rng, 1)[0]}, "recommending changes nothing"),
        ({"tell": lambda self, f: Keeper.tell(self, f) or elude.Report({"x": 1})}, "reported metrics are declared"),
    ],
)
def test_a_learners_breach_is_found(changes, rule):
    assert rule in broken_rules(learner=changes)


def test_the_command_fails_on_a_breach():
    done = run_cli("check", "shaky", "--plugin", FAULTY)
    assert done.returncode == 1
    assert "FAIL  results are strict json" in done.stdout
    assert "ok    checkpoints restore exactly" in done.stdout
