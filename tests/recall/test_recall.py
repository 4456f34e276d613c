import json
from itertools import count

import numpy as np
import pytest

import elude
from elude.core.errors import SpecError
from elude.core.search.learner import Space
from elude.core.state import pack, unpack
from elude.learners.recall import Recall
from elude.learners.recall.memory import SLOTS

pytestmark = pytest.mark.filterwarnings("error")

A, B = np.array([2.0, -1, 3, 0.5]), np.array([-3.0, 2, -1, 1])


def hill(top, noise=0.02, height=1):
    return lambda x, rng: height / (1 + ((x - top) ** 2).sum(axis=1) / 4) + noise * rng.standard_normal(len(x))


class Trial:
    """A learner that is given one fitness function after another."""

    def __init__(self, seed=0, low=(-5,) * 4, high=(5,) * 4, **switches):
        self.space = Space(np.array(low, float), np.array(high, float))
        self.learner = Recall(Recall.Settings(**switches), self.space, np.random.default_rng(seed))
        self.noise = np.random.default_rng(seed + 1000)
        self.clock, self.events = count(1), []

    def run(self, task, iterations):
        for _ in range(iterations):
            candidates, now = self.learner.ask(), next(self.clock)
            assert candidates.shape == (32, self.space.dimension)
            assert ((candidates >= self.space.low) & (candidates <= self.space.high)).all()
            self.events += [e | {"iteration": now} for e in self.learner.tell(task(candidates, self.noise)).events]
        json.dumps(self.events, allow_nan=False)
        return self

    def of(self, kind, key="iteration"):
        return [event[key] for event in self.events if event["kind"] == kind]

    def miss(self, top):
        return np.linalg.norm(self.learner.recommend() - top)


@pytest.mark.parametrize("noise", [0, 0.02])
@pytest.mark.parametrize("seed", range(3))
def test_a_returning_task_is_recalled_within_five_iterations(seed, noise):
    trial = Trial(seed).run(hill(A, noise), 120).run(hill(B, noise), 120)
    assert trial.miss(B) < 0.4
    assert trial.run(hill(A, noise), 5).miss(A) < 0.4
    assert trial.of("change_detected") == [122, 242]
    assert trial.of("archive_recall", "entries")[-1] == [1]
    first, second = trial.of("archive_store", "weights")
    assert np.linalg.norm(first - A) < 0.4
    assert np.linalg.norm(second - B) < 0.4


@pytest.mark.parametrize("switch", ["archive", "detection"])
def test_without_archive_or_detection_it_must_learn_again(switch):
    trial = Trial(**{switch: False}).run(hill(A), 120).run(hill(B), 200).run(hill(A), 5)
    assert trial.miss(A) > 1
    assert not trial.of("archive_store")
    assert bool(trial.of("change_detected")) == (switch == "archive")


def test_a_change_that_raises_fitness_is_seen():
    trial = Trial().run(hill(A), 100).run(hill(A, height=1.2), 5)
    (before,), (after,) = trial.of("change_detected", "before"), trial.of("change_detected", "after")
    assert (before, after) == pytest.approx((1, 1.2), abs=0.03)


def test_a_change_that_leaves_the_champion_at_the_ceiling_is_seen():
    def capped(height):
        return lambda x, rng: np.minimum(1, hill(A, 0.005, height)(x, rng))

    trial = Trial().run(capped(1.5), 100).run(capped(2), 5)
    assert trial.of("change_detected", "before") == trial.of("change_detected", "after") == [1]


STEADY = {
    "exact": hill(A, 0),
    "loud": hill(A, 0.5),
    "heavy tails": lambda x, rng: hill(A, 0)(x, rng) + 0.02 * rng.standard_cauchy(len(x)),
    "rare dips": lambda x, rng: np.minimum(1, hill(A, 0, 2)(x, rng)) * (rng.random(len(x)) > 0.03),
    "shared luck": lambda x, rng: hill(A, 0)(x, rng) + 0.1 * rng.standard_normal(),
    "flat": lambda x, rng: np.zeros(len(x)),
    "failures": lambda x, rng: np.where(rng.random(len(x)) < 0.2, -np.inf, hill(A)(x, rng)),
}


@pytest.mark.parametrize("name", STEADY)
def test_noise_is_no_change(name):
    trial = Trial().run(STEADY[name], 1500)
    assert not trial.of("change_detected")
    assert name == "flat" or trial.miss(A) < 2.1


def test_a_change_is_seen_when_an_iteration_shares_its_luck():
    def shared(top):
        return lambda x, rng: hill(top, 0)(x, rng) + 0.05 * rng.standard_normal()

    trial = Trial().run(shared(A), 120).run(shared(B), 120).run(shared(A), 5)
    assert trial.of("change_detected") == [122, 242]
    assert trial.miss(A) < 0.4


@pytest.mark.parametrize(("factor", "offset"), [(2.0**-600, 0), (2.0**900, 0), (1, -1e6)])
def test_sign_and_scale_of_fitness_do_not_matter(factor, offset):
    def story(change):
        trial = Trial()
        for top in (A, B, A):
            trial.run(lambda x, rng, top=top: change(hill(top)(x, rng)), 60)
        return [(e["kind"], e["iteration"]) for e in trial.events], trial.learner.recommend().tolist()

    assert story(lambda fitness: factor * fitness + offset) == story(lambda fitness: fitness)


def test_it_finds_the_valid_region_and_outlives_a_stretch_without_one():
    def fenced(x, rng):
        return np.where(x[:, 0] > 1.5, hill(A)(x, rng), -np.inf)

    trial = Trial().run(fenced, 100)
    assert trial.miss(A) < 0.4
    trial.run(lambda x, rng: np.full(len(x), -np.inf), 40).run(fenced, 5)
    assert trial.miss(A) < 0.4
    assert len(trial.of("archive_store")) == 1


@pytest.mark.parametrize(
    ("low", "high", "top", "iterations"),
    [
        ([0], [1], [0.9], 60),
        ([0, -1e-6, 1e9], [1, 1e-6, 3e9], [1, -1e-6, 1.5e9], 100),
        ([0, 7], [1, 7], [0.2, 7], 60),
        ([-1] * 200, [1] * 200, [0.3] * 200, 500),
    ],
)
def test_it_works_within_any_bounds(low, high, top, iterations):
    width = np.where(np.equal(low, high), 1, np.subtract(high, low))
    trial = Trial(0, low, high).run(lambda x, rng: -(((x - top) / width) ** 2).sum(axis=1), iterations)
    assert (np.abs(trial.learner.recommend() - top) / width).max() < 0.03


def test_covariance_follows_a_narrow_valley():
    rotation = np.linalg.qr(np.random.default_rng(0).standard_normal((4, 4)))[0]

    def valley(x, rng):
        return -((((x - A) @ rotation) * [1, 5, 25, 125]) ** 2).sum(axis=1)

    assert Trial().run(valley, 150).miss(A) < 0.01
    assert Trial(covariance=False).run(valley, 150).miss(A) > 0.1


def test_restarts_leave_a_local_optimum():
    def two_hills(x, rng):
        return np.maximum(1 - np.abs(x[:, 0]), 2 - 2 * np.abs(np.abs(x[:, 0]) - 4.5))

    assert abs(Trial(0, [-5], [5]).run(two_hills, 1000).learner.recommend()[0]) == pytest.approx(4.5, abs=0.01)
    assert abs(Trial(0, [-5], [5], restarts=False).run(two_hills, 1000).learner.recommend()[0]) < 0.01


def test_an_entry_stems_from_before_a_change_that_is_seen_late():
    trial = Trial().run(hill(A, 0), 100)
    trial.learner.settings = Recall.Settings(detection=False)
    trial.run(hill(A, 0, height=0.5), 15)
    trial.learner.settings = Recall.Settings()
    trial.run(hill(A, 0, height=0.5), 15)
    assert trial.of("archive_store", "learned_at")[0] <= 100 < trial.of("archive_store")[0] - 15


def test_a_checkpoint_that_does_not_say_when_its_champion_was_crowned_carries_on():
    trial = Trial().run(hill(A, 0), 100)
    state = unpack(pack(trial.learner.save()))
    del state["champion"]["crowned"]
    trial.learner.restore(state)
    assert 90 < trial.run(hill(B, 0), 5).of("archive_store", "learned_at")[0] <= 100


def test_a_full_archive_drops_what_is_not_wanted_and_its_events_tell_the_story():
    trial, tops = Trial(), np.random.default_rng(1).uniform(-4, 4, (SLOTS + 6, 4))
    for top in tops:
        trial.run(hill(A, 0), 60).run(hill(top, 0), 60)
    held = {}
    for event in trial.events:
        if event["kind"] == "archive_evict":
            assert held.pop(event["slot"]) == event["entry"]
        elif event["kind"] == "archive_store":
            assert held.setdefault(event["slot"], event["entry"]) == event["entry"]
        elif event["kind"] == "archive_recall":
            assert set(event["entries"]) <= set(held.values())
    assert sorted(held) == list(range(1, SLOTS + 1))
    assert trial.of("archive_evict")
    assert trial.run(hill(A, 0), 5).miss(A) < 0.01


def test_a_task_is_remembered_while_two_others_are_bettered_many_times():
    trial = Trial().run(hill(-A, 0), 60)
    for visit in range(SLOTS):
        for top in (A, B):  # the tops circle the middle, so the witness scores the same at each visit
            turn = 0.02 * visit
            moved = [*(np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]]) @ top[:2]), *top[2:]]
            trial.run(hill(np.array(moved), 0.002), 60)
    assert len(trial.of("archive_evict")) > 5
    assert trial.run(hill(-A, 0), 5).miss(-A) < 0.01


def test_saving_and_recommending_at_every_iteration_change_nothing():
    straight, broken = Trial(), Trial()
    for top in (A, B, A):
        straight.run(hill(top), 40)
        for _ in range(40):
            old = broken.run(hill(top), 1).learner
            old.recommend()
            broken.learner = Recall(old.settings, old.space, old.rng)
            broken.learner.restore(unpack(pack(old.save())))
    assert broken.events == straight.events
    assert np.array_equal(broken.learner.ask(), straight.learner.ask())


def test_in_the_world_it_learns_recalls_and_replays():
    phases = [{"tasks": [task], "iterations": 150} for task in ("grazing", "hunting")]
    phases.append({"tasks": ["grazing"], "iterations": 10})
    result = elude.run({"seed": 1, "problem": {"kind": "world", "phases": phases}, "learner": {"kind": "recall"}})
    assert min(phase["final"] for phase in result.summary["phases"]) > 0.9
    assert [e["iteration"] for e in result.events if e["kind"] == "change_detected"] == [152, 302]
    replays = [result.spec.problem.replay(result, {"entry": "1", "seed": str(seed)}) for seed in range(5)]
    assert {replay["label"] for replay in replays} == {"grazing"}
    assert np.mean([replay["fitness"] for replay in replays]) > 0.9


def test_too_many_dimensions_are_refused():
    with pytest.raises(SpecError, match="at most 1,000 dimensions"):
        elude.run({"problem": {"kind": "world", "hidden": 60, "nearest": 4}, "learner": {"kind": "recall"}})
