import math
import subprocess
import sys

import numpy as np
import pytest
from pydantic import ValidationError

import elude
from elude.core.errors import InputError
from elude.world import World
from elude.world.episode import Episode
from elude.world.kernel.layout import FOOD, OBSTACLES
from elude.world.simulation import Simulation
from elude.world.tasks import TASKS
from tests.world import rules

SHORT = World(size=30, steps=20)
WEIGHTS = np.random.default_rng(0).uniform(-5, 5, (1024, 77))


def played(weights, seeds, tasks="survival"):
    return np.array(SHORT.simulate(weights, seeds, tasks))


def test_random_strategies_fare_as_in_an_independent_implementation():
    alone, chased = (elude.World().simulate(WEIGHTS, range(1024), tasks=[task]) for task in ("grazing", "survival"))
    means = [alone.food.mean(), alone.collisions.mean(), alone.travel.mean(), chased.deaths.mean()]
    assert means == pytest.approx([12, 390, 2100, 61], rel=0.12)
    assert not alone.deaths.any()
    assert not chased.credits.any()


def test_a_row_does_not_depend_on_the_rows_beside_it():
    together = played(WEIGHTS[:35], range(35))
    for rows in range(35):
        assert np.array_equal(played(WEIGHTS[35 - rows : 35], range(35 - rows, 35)), together[:, 35 - rows :])


def test_one_strategy_or_one_seed_is_shared():
    assert np.array_equal(played(WEIGHTS[0], [1, 2]), played(WEIGHTS[[0, 0]], [1, 2]))
    assert np.array_equal(played(WEIGHTS[:2], 1), played(WEIGHTS[:2], [1, 1]))


def test_any_kind_of_array_will_do():
    weights = WEIGHTS[:3].round()
    frozen = weights.copy()
    frozen.flags.writeable = False
    for variant in (weights.tolist(), weights.astype(np.int8), np.asfortranarray(weights, np.float32), frozen):
        assert np.array_equal(played(variant, np.arange(6, dtype=np.int16)[::2]), played(weights, (0, 2, 4)))


def test_every_whole_number_is_a_seed():
    seeds = [0, 1, -1, 2**32, 2**63, 10**30]
    assert len(set(played(WEIGHTS[0], seeds)[-1])) == len(seeds)
    assert np.array_equal(played(WEIGHTS[0], np.array([-1])), played(WEIGHTS[0], 2**64 - 1))


def test_enormous_weights_saturate():
    counts = played(np.sign(WEIGHTS[:9]) * 1e308, 0)
    assert np.array_equal(counts, played(np.sign(WEIGHTS[:9]) * 1e30, 0))
    assert 0 < counts[-1].max() <= 20 * 20 * 1.001


@pytest.mark.parametrize(
    ("weights", "seeds", "tasks", "message"),
    [
        (np.zeros((2, 76)), [0, 1], "grazing", r"shape \(rows, 77\) in this world, not \(2, 76\)"),
        (np.zeros((1, 2, 77)), [0], "grazing", "shape"),
        ([[0] * 77, [0]], [0, 1], "grazing", "must be numbers"),
        ([[0] * 77, [0] * 76 + [math.nan]], [0, 1], "grazing", "row 1, column 76 is nan"),
        (np.zeros((3, 77)), [0, 1], "grazing", "3 rows of weights but 2 seeds"),
        (np.zeros(77), [0.5], "grazing", "whole number"),
        (np.zeros(77), [[0, 1]], "grazing", "flat list"),
        (np.zeros(77), 0, ["huntnig"], "did you mean 'hunting'"),
        (np.zeros(77), 0, [], "at least one"),
    ],
)
def test_bad_arguments_are_explained(weights, seeds, tasks, message):
    with pytest.raises(InputError, match=message):
        SHORT.simulate(weights, seeds, tasks)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"size": 100_000}, "eat_radius: .* at least 6.13"),
        ({"speed": 1e-4}, "speed: .* too small"),
        ({"carnivore_speed_ratio": 1e-4}, "carnivore_speed_ratio: .* too small"),
        ({"size": 0.01}, "circles the world"),
        ({"obstacles": 100}, "over half of the world"),
        ({"obstacles": 1, "obstacle_radius": 30, "speed": 11}, "half of `size`"),
        ({"agents": 5, "species": [{"count": 3}]}, "have 3 agents, not 5"),
        ({"species": [{"count": 4000}] * 2}, "8,000 agents"),
        ({"nearest": 64, "hidden": 256, "obstacles": 1}, "weights"),
    ],
)
def test_worlds_that_cannot_be_played_rightly_are_refused(settings, message):
    with pytest.raises(ValidationError, match=message):
        World(**settings)


def test_bodies_are_placed_evenly_and_clear_of_obstacles():
    places = Episode(Simulation(World(food=4096), ("grazing",)), 1).places(FOOD)
    cells = np.histogram2d(*places.T, bins=8)[0]
    assert ((cells - 64) ** 2 / 64).sum() < 110  # chi-squared, 63 degrees of freedom

    episode = Episode(Simulation(World(food=500, obstacles=15, obstacle_radius=8), ("grazing",)), 1)
    ways = (episode.places(FOOD)[:, None] - episode.places(OBSTACLES)).view(np.int16) * (80 / 65536)
    assert 7.999 < np.hypot(*ways.T).min() < 8.1


def test_normalisers_follow_the_size_of_the_job_unless_given():
    assert World().scale == {"food": 220, "collisions": 50, "deaths": 300, "credits": 100, "travel": 5000}
    world = World(agents=10, steps=60, speed=2, normalisers={"deaths": 7})
    assert world.scale == {"food": 22, "collisions": 5, "deaths": 7, "credits": 10, "travel": 1000}


@pytest.mark.parametrize("tasks", [*([task] for task in TASKS), ["grazing", "awareness", "hunting"], TASKS])
def test_fitness_follows_equations_7_to_10(tasks):
    normalisers = {"food": 8, "collisions": 80, "deaths": 25, "credits": 3, "travel": 100}
    problem = {"kind": "world", "size": 30, "steps": 20, "normalisers": normalisers, "phases": [{"tasks": tasks}]}
    problem = elude.Spec.parse({"seed": 0, "problem": problem}).problem
    scores = problem.score(elude.Batch(WEIGHTS[:200], 1))
    rows = [dict(zip(scores.counts, row, strict=True)) for row in zip(*scores.counts.values(), strict=True)]
    assert scores.fitness == pytest.approx([rules.fitness(problem.settings, tasks, row) for row in rows])
    assert len(set(scores.fitness)) > 2
    assert len(tasks) > 1 or {0, 1} & set(scores.fitness)  # some reach the end of the scale


def test_reading_a_spec_does_not_import_numba():
    code = (
        "import sys, elude; elude.World(); problem = elude.Spec.parse({'problem': 'world'}).problem; "
        "problem.spans, problem.space, problem.grain; sys.exit('numba' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
