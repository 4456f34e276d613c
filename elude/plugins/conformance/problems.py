"""Rules for problems that score vectors. Each function's name is its rule."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import cast

import numpy as np

from elude.core.batch import Batch, Scores
from elude.core.contracts import Floats
from elude.core.search.problem import Problem
from elude.plugins.conformance.runs import IMPURE, Trial, require

CANDIDATES = 19


def _fresh(trial: Trial) -> Problem:
    return cast(Problem, trial.fresh_spec().problem)


def _batches(problem: Problem) -> Iterator[Batch]:
    """At the run's start, in its middle and at its end, with the bounds' two corners among the candidates."""
    space, last = problem.space, problem.iterations
    candidates = np.vstack([space.low, space.high, space.sample(np.random.default_rng(0), CANDIDATES - 2)])
    budget = problem.budget or last * CANDIDATES
    for iteration, evaluation in ((1, 0), (last // 2 + 1, max(budget // 2 - CANDIDATES // 2, 0)), (last, budget - 1)):
        yield Batch(candidates.copy(), iteration, 0, evaluation)
    yield Batch(candidates.copy(), last, 0, budget - 1, held_out=True)


def _table(problem: Problem, scores: Scores) -> Floats:
    return np.array([scores.fitness, *(scores.counts[name] for name in problem.counts)], np.float64)


def bounds_are_finite_and_in_order(trial: Trial) -> None:
    space = _fresh(trial).space
    require(space.low.ndim == 1 and space.dimension, "bounds must give one low and one high number per dimension")
    require(
        np.isfinite([space.low, space.high]).all(), "bounds must be finite; set `bounded = False` if they only start"
    )
    require((space.low <= space.high).all(), "bounds must be (low, high), but a low one is above its high one")


def fitness_is_the_same_however_a_batch_is_cut(trial: Trial) -> None:
    problem, other = _fresh(trial), _fresh(trial)
    batches = list(_batches(problem))
    wholes = [_table(problem, problem.score(replace(batch, candidates=batch.candidates.copy()))) for batch in batches]
    for batch, whole in reversed(list(zip(batches, wholes, strict=True))):
        for cuts in (range(CANDIDATES + 1), (0, 3, 11, CANDIDATES)):
            chunks = [other.score(batch.chunk(*cut)) for cut in reversed(list(pairwise(cuts)))]
            same = np.array_equal(whole, _table(other, Scores.join(chunks[::-1])), equal_nan=True)
            breach = f"in iteration {batch.iteration}, candidates score differently alone or in another order"
            require(same, f"{breach}; keep no state, avoid matrix products across candidates, and {IMPURE}")


def candidates_are_left_unchanged(trial: Trial) -> None:
    problem = _fresh(trial)
    batch = next(_batches(problem))
    before = batch.candidates.copy()
    problem.score(batch)
    require(np.array_equal(before, batch.candidates), "evaluate writes to batch.candidates; work on a copy")


def fitness_stays_in_its_declared_range(trial: Trial) -> None:
    problem = _fresh(trial)
    if problem.fitness_range:
        low, high = problem.fitness_range
        require(np.isfinite([low, high]).all() and low < high, "fitness_range must be a finite (low, high)")
        fitness = np.concatenate([problem.score(batch).fitness for batch in _batches(problem)])
        outside = fitness[np.isfinite(fitness) & ((fitness < low) | (fitness > high))]
        require(not outside.size, f"fitness {outside[:1].tolist()} lies outside fitness_range {low:g} to {high:g}")


RULES = (
    bounds_are_finite_and_in_order,
    fitness_is_the_same_however_a_batch_is_cut,
    candidates_are_left_unchanged,
    fitness_stays_in_its_declared_range,
)
