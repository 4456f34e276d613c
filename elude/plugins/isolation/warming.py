"""Loading and compiling our own kernels in a child, which must not count against a plug-in's time limit."""

import json
from contextlib import suppress
from functools import cache, lru_cache

from numpy.typing import ArrayLike

from elude import kinds
from elude.core import settings
from elude.core.batch import Batch
from elude.core.contracts import Json
from elude.core.evaluator import Evaluator
from elude.core.search.problem import Problem
from elude.spec.model import Outline, Spec


class _Slope(Problem):
    kind = "slope"

    class Settings(settings.Settings):
        iterations: int = 1

    def bounds(self) -> tuple[ArrayLike, ArrayLike]:
        return [0, 0], [1, 1]

    def evaluate(self, batch: Batch) -> ArrayLike:
        return batch.candidates[:, 0]


def warm_up(problem: Json, learner: str) -> None:
    """Gives whichever of the two is ours one generation, with a partner that is ours too."""
    with suppress(Exception):  # the run itself will report it
        name = problem["kind"]
        if kinds.problems.is_ours(name) and "learner" not in kinds.called_by(name, problem, learner):
            _warm_problem(json.dumps(problem))
        if kinds.learners.is_ours(learner):
            _warm_learner(learner)


@lru_cache(64)
def _warm_problem(block: str) -> None:
    _one_generation(Spec.parse({"seed": 0, "problem": json.loads(block)}))


@cache
def _warm_learner(name: str) -> None:
    kind = kinds.learners.get(name)
    if kind.family == _Slope.family:
        _one_generation(Spec.of(Outline(problem={}), 0, _Slope(_Slope.Settings(), 0), kind, kind.Settings()))


def _one_generation(spec: Spec) -> None:
    spec.problem.experiment(spec).advance(Evaluator(1), 0)
