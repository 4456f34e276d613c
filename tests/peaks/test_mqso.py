from itertools import combinations

import numpy as np
import pytest

import elude
from elude.core.search.learner import Space
from elude.learners.mqso import Mqso, MqsoSettings


def learner_of(width=100.0, **settings):
    return Mqso(MqsoSettings(**settings), Space(np.zeros(5), np.full(5, width)), np.random.default_rng(1))


def cone(candidates, centre=50.0):
    return -np.linalg.norm(candidates - centre, axis=1)


def test_its_offline_error_over_30_seeds_is_the_published_one():
    errors = [elude.run({"seed": seed, "problem": "moving-peaks"}).summary["offline_error"] for seed in range(1, 31)]
    assert 1.48 <= np.mean(errors) <= 1.87


@pytest.mark.parametrize("width", [100.0, 0.2])
def test_quantum_particles_fill_a_ball_that_scales_with_the_bounds(width):
    learner = learner_of(width, swarms=1, quantum=1000)
    learner.tell(cone(learner.ask(), width / 2))
    best, cloud = learner.ask()[0], learner.ask()[6:]
    radii = np.linalg.norm(cloud - best, axis=1) / (0.005 * width)
    assert 0.99 < radii.max() <= 1
    assert np.mean(radii**5) == pytest.approx(0.5, abs=0.03)


def test_exclusion_restarts_the_worse_of_swarms_closer_than_31_5():
    learner, restarts = learner_of(), 0
    for _ in range(40):
        report = learner.tell(cone(learner.ask()))
        bests, settled = learner.ask()[:10], np.isfinite(learner.swarm_fitness)
        distances = np.linalg.norm(bests[:, None] - bests, axis=2) + 99 * np.eye(10)
        assert all(distances[pair] > 31.5 for pair in combinations(np.flatnonzero(settled), 2))
        assert (distances[~settled].min(axis=1) < 31.6).all()
        assert settled[cone(bests).argmax()]
        restarts += report.metrics["exclusions"]
    assert restarts > 20


def test_it_notices_each_change_once_and_evaluates_its_memory_again():
    learner, noticed = learner_of(), []
    for iteration in range(30):
        remembered = learner.best_position.copy()
        if learner.tell(cone(learner.ask(), 50 + iteration // 10)).events:
            noticed.append(iteration)
            np.testing.assert_array_equal(learner.ask(), remembered)
    assert noticed == [10, 20]
