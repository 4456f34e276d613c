"""Each rule of the swarms, driven by hand-written fitness."""

import numpy as np
import pytest

from elude.core.search.learner import Space
from elude.learners.elude import Elude
from elude.learners.pso import Pso

UNIT = Space(np.full(4, -5.0), np.full(4, 5.0), bounded=False, fitness_range=(0, 1))


def make(kind=Elude, space=UNIT, **settings):
    return kind(kind.Settings(**settings), space, np.random.default_rng(0))


def tell(learner, fitness, times=1):
    """The last report after telling the same fitness `times` times."""
    for _ in range(times):
        learner.ask()
        report = learner.tell(np.array(fitness, float))
    return report


def story(report):
    return [(event["kind"], event.get("sub_swarm")) for event in report.events]


def test_each_sub_swarm_holds_the_first_particle_of_the_next():
    swarm = make()
    assert swarm.members_of(0).tolist() == [0, 1, 2, 3, 4]
    assert swarm.members_of(7).tolist() == [28, 29, 30, 31, 0]


def test_uneven_sub_swarms_differ_by_one_and_a_lone_one_has_no_corner():
    swarm = make(particles=7, sub_swarms=3)
    assert [swarm.members_of(i).tolist() for i in range(3)] == [[0, 1, 2, 3], [3, 4, 5], [5, 6, 0]]
    assert make(particles=3, sub_swarms=1).members_of(0).tolist() == [0, 1, 2]


def test_speed_limits_follow_equation_5():
    metrics = tell(make(particles=6, sub_swarms=3), [0, 0.8, 0, 0.4, 0, 0]).metrics
    assert [metrics[f"lbest_{i}"] for i in (1, 2, 3)] == [0.8, 0.4, 0]
    assert [metrics[f"speed_limit_{i}"] for i in (1, 2, 3)] == pytest.approx([0.05, 0.55, 1])
    assert tell(make(particles=6, sub_swarms=3), [0] * 6).metrics["speed_limit_1"] == 1


def test_without_a_fitness_range_limits_ignore_sign_and_scale():
    free = Space(UNIT.low, UNIT.high)
    fitness = np.array([0, 0.8, 0, 0.4, 0, 0])
    plain, shifted = (
        tell(make(space=free, particles=6, sub_swarms=3), f).metrics for f in (fitness, fitness * 1e6 - 1e7)
    )
    assert shifted["speed_limit_2"] == pytest.approx(plain["speed_limit_2"]) == pytest.approx(0.55)


@pytest.mark.parametrize(
    ("fitness", "leader", "limit"), [([0, 0.8, 0, 0.4, 0, 0], 1, 0.05), ([0, 0.4, 0, 0.4, 0, 0.8], 3, 0.55)]
)
def test_a_corner_follows_the_better_sub_swarm_and_its_own_on_a_tie(fitness, leader, limit):
    swarm = make(particles=6, sub_swarms=3, social=100)
    before = swarm.ask().copy()
    tell(swarm, fitness)
    assert swarm.ask()[2] - before[2] == pytest.approx(np.sign(before[leader] - before[2]) * limit)


def test_a_personal_best_changes_only_on_a_strictly_higher_fitness():
    swarm = make(particles=2, sub_swarms=1)
    first = swarm.ask().copy()
    tell(swarm, [0.9, 0.5], times=2)
    assert np.array_equal(swarm.best_position, first)
    third = swarm.ask().copy()
    tell(swarm, [0.1, 0.6])
    assert np.array_equal(swarm.best_position, [first[0], third[1]])
    assert np.array_equal(swarm.recommend(), third[1])


RANKED = [0, 0.1, 0, 0.2, 0, 0.3, 0, 0.9]
"""Four sub-swarms of two, the first being the worst."""


def test_the_worst_restarts_unless_it_found_its_lbest_lately():
    swarm = make(particles=8, sub_swarms=4, restart_every=3)
    assert story(tell(swarm, RANKED, times=3)) == []
    assert story(tell(swarm, RANKED, times=3)) == [("restart", 1)]
    assert np.isinf(swarm.best_fitness).tolist() == [True] * 3 + [False] * 5
    assert not swarm.velocity[:3].any()
    assert story(tell(swarm, RANKED, times=3)) == [("restart", 2)]
    assert story(tell(swarm, [0, 0.11, 0, 0.2, 0, 0.3, 0, 0.9], times=3)) == []


def test_a_recall_takes_the_second_worst_and_only_the_worst_restarts():
    given = [[1.0] * 4, [2.0] * 4]
    swarm = make(particles=8, sub_swarms=4, restart_every=3, archive={"recall_every": 3, "strategies": given})
    assert story(tell(swarm, RANKED, times=3)) == [("archive_recall", 2)]
    assert swarm.ask()[2:5, 0].tolist() == [1, 2, 1]
    assert story(tell(swarm, RANKED, times=3)) == [("archive_recall", 2), ("restart", 1)]
    corner, *others = swarm.ask()[2:5, 0]
    assert others == [1, 2]
    assert corner not in (1, 2)


def test_the_archive_takes_a_new_gbest_above_the_threshold_and_drops_its_oldest():
    swarm = make(particles=4, sub_swarms=1, archive={"slots": 2, "store_every": 1})
    reports = [
        tell(swarm, fitness) for fitness in ([0.7, 0, 0, 0], [0, 0.8, 0, 0], [0] * 4, [0, 0, 0.9, 0], [0, 0, 0, 1])
    ]
    assert [[(e["kind"], e["entry"], e["slot"]) for e in report.events] for report in reports] == [
        [],
        [("archive_store", 1, 1)],
        [],
        [("archive_store", 2, 2)],
        [("archive_evict", 1, 1), ("archive_store", 3, 1)],
    ]
    assert reports[-1].events[0]["age"] == 3


def test_no_slots_means_no_archive():
    assert story(tell(make(particles=4, sub_swarms=2, archive={"slots": 0, "store_every": 1}), [1] * 4, 20)) == []


def test_pso_refreshes_its_personal_bests():
    swarm = make(Pso, particles=2, sub_swarms=1, refresh_every=2)
    first = swarm.ask().copy()
    tell(swarm, [0.9, 0.5])
    assert np.array_equal(swarm.ask(), first)
    assert tell(swarm, [0.1, 0.2]).metrics["gbest"] == 0.2


def test_particles_stay_within_a_problem_s_bounds():
    swarm = make(Pso, Space(np.zeros(4), np.full(4, 0.01)), particles=8, sub_swarms=2)
    for _ in range(50):
        swarm.tell(swarm.ask().sum(axis=1))
    assert swarm.ask().min() >= 0
    assert swarm.ask().max() == 0.01


def test_a_checkpoint_of_another_shape_is_refused():
    with pytest.raises(ValueError, match="shape"):
        make(particles=16).restore(make(particles=8).save())


@pytest.mark.filterwarnings("error")
def test_fitness_whose_sums_overflow_raises_no_warning():
    swarm = make(space=Space(UNIT.low, UNIT.high), particles=4, sub_swarms=2, restart_every=2)
    for sign in (1, -1, 1, -1):
        tell(swarm, [sign * 1e308] * 4)
    assert np.isfinite(swarm.ask()).all()
