"""Bounds and fitness in the forms that people give them."""

import numpy as np
import pytest
from scipy.optimize import Bounds

import elude


def searched(bounds):
    problem = elude.maximize(lambda x: 0, bounds, iterations=1).spec.problem
    return np.transpose(problem.bounds()).tolist()


@pytest.mark.parametrize(
    ("bounds", "pairs"),
    [
        (([-5, -5], [5, 5]), [[-5, 5], [-5, 5]]),
        ([(-5, -5), (5, 5)], [[-5, 5], [-5, 5]]),
        ((np.array([0, -1]), np.array([3, 2])), [[0, 3], [-1, 2]]),
        (([0, 1, 2], [3, 4, 5]), [[0, 3], [1, 4], [2, 5]]),
        (([0], [1]), [[0, 1]]),
        (Bounds([0, 1], [2, 3]), [[0, 2], [1, 3]]),
        ([(-5, 5), (-5, 5)], [[-5, 5], [-5, 5]]),
        (([-5, 5], [-5, 5]), [[-5, 5], [-5, 5]]),
        ([(0, 1), (2, 3)], [[0, 1], [2, 3]]),
        (((0, 1), (2, 3)), [[0, 1], [2, 3]]),
        ([[0, 1], [2, 3]], [[0, 1], [2, 3]]),
        (np.array([[0, 1], [2, 3]]), [[0, 1], [2, 3]]),
        ([(1, 1), (2, 3)], [[1, 1], [2, 3]]),
    ],
)
def test_bounds_are_pairs_or_lows_and_highs(bounds, pairs):
    assert searched(bounds) == pairs


@pytest.mark.parametrize("bounds", [([0, 1], [2, 3]), ((0, 0), (1, 2)), [[0, 0], [1, 2]]])
def test_bounds_that_could_be_either_are_refused_with_both_spellings(bounds):
    with pytest.raises(elude.EludeError, match=r"two ways; write \[\(0.0, .*\] for pairs, or \[\(0.0, "):
        searched(bounds)


def test_a_pair_in_the_wrong_order_is_not_taken_for_lows():
    with pytest.raises(elude.EludeError, match=r"\(low, high\) pair"):
        searched([(5, -5), (6, 7)])


def test_a_fitness_may_be_an_array_of_one_number():
    def run(function):
        return elude.maximize(function, [(-5, 5)], iterations=10, seed=1).digest

    assert run(lambda x: -abs(x - 2)) == run(lambda x: -abs(x[0] - 2))
