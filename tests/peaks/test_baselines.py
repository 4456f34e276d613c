from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

import elude
from elude.core.errors import EludeError
from elude.core.search.learner import Space
from elude.learners.amppso import Amppso
from elude.learners.kernels import swarms
from elude.learners.spso import Spso


@pytest.mark.parametrize(("learner", "published"), [("spso", 5.612), ("amppso", 6.285)])
def test_offline_error_on_f8_is_near_the_published_one(learner, published):
    spec = {"problem": {"kind": "gmpb", "instance": "F8"}, "learner": learner}
    errors = [elude.run(spec | {"seed": seed}).summary["offline_error"] for seed in range(1, 5)]
    assert np.mean(errors) == pytest.approx(published, rel=0.25)


def test_clusters_are_those_of_the_rule_stated_plainly():
    points = np.random.default_rng(1).random((25, 3))
    groups = [[point] for point in range(25)]

    def across(pair):
        return cdist(points[pair[0]], points[pair[1]])

    while sum(pdist(points[group]).sum() for group in groups) < sum(across(p).min() for p in combinations(groups, 2)):
        one, other = min(combinations(groups, 2), key=lambda pair: across(pair).max())
        groups = [group for group in groups if group not in (one, other)] + [sorted(one + other)]
    labels = swarms.clusters(points)
    assert sorted(np.flatnonzero(labels == label).tolist() for label in set(labels)) == sorted(groups)


def test_each_seed_takes_its_nearest_and_the_worse_of_two_close_species_goes():
    places = np.array([50, 0, 51, 1, 90, 3, 93, 4.5])
    particles, fitness = np.repeat(places[:, None, None], 3, axis=1), np.array([1, 9, 2, 0, 5, 7, 0, 0.0])
    order, spreads = swarms.speciate(particles, fitness, 2, 10.0)
    assert (places[order].tolist(), spreads.tolist()) == ([0, 1, 90, 93, 51, 50], [1, 3, 1])


@pytest.mark.parametrize("kind", [Spso, Amppso])
def test_a_checkpoint_of_other_shapes_is_refused_when_it_is_restored(kind):
    wide, narrow = (kind(kind.Settings(), Space(np.zeros(n), np.ones(n)), np.random.default_rng(1)) for n in (5, 4))
    with pytest.raises(EludeError, match="damaged"):
        wide.restore(narrow.save())
