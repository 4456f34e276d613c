"""Problems made of a plain fitness function."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from elude import kinds
from elude.core.batch import Batch
from elude.core.contracts import Floats
from elude.core.errors import EludeError, InputError
from elude.core.search.problem import Problem
from elude.core.settings import MAX_ITERATIONS, Settings
from elude.results.run import Result
from elude.running.local import run

F = TypeVar("F", bound=Callable[..., Any])


class FunctionSettings(Settings):
    iterations: int = Field(200, ge=1, le=MAX_ITERATIONS)
    """The length of the run."""


class FunctionProblem(Problem):
    Settings = FunctionSettings

    function: Callable[..., Any]
    limits: Floats
    scale: tuple[float, float] | None
    wanted: frozenset[str]

    def bounds(self) -> tuple[Floats, Floats]:
        return self.limits[:, 0], self.limits[:, 1]

    @property
    def fitness_range(self) -> tuple[float, float] | None:
        return self.scale

    def evaluate(self, batch: Batch) -> ArrayLike:
        # A copy, because the function may well write to its argument.
        values = [self.function(x, **self._context(batch, row)) for row, x in enumerate(batch.candidates.copy())]
        return list(map(self._number, values))

    def _number(self, value: Any) -> float:
        array = np.asarray(value)
        if array.size != 1 or array.dtype.kind not in "biuf":
            raise EludeError(f"problem '{self.kind}': the function must return one number, not {value!r:.100}")
        return array.item()

    def _context(self, batch: Batch, row: int) -> dict[str, Any]:
        context: dict[str, Any] = {"iteration": batch.iteration, "evaluation": batch.chunk(row, row + 1).evaluation}
        if "rng" in self.wanted:
            context["rng"] = np.random.default_rng([self.seed, batch.iteration, batch.index + row, batch.held_out])
        return {name: context[name] for name in self.wanted}


def fitness(
    bounds: ArrayLike, *, kind: str | None = None, fitness_range: tuple[float, float] | None = None
) -> Callable[[F], F]:
    """A decorator that registers a function of one candidate as a problem, by default under the function's name.

    `bounds` holds a (low, high) pair for each dimension, or is (lows, highs). Higher fitness is better. The function is
    also given whichever of `iteration`, `evaluation` and `rng` it has a parameter for.
    """
    limits = _as_limits(bounds)

    def register(function: F) -> F:
        name = kind or function.__name__.strip("_").replace("_", "-").lower()
        function.problem = kinds.problems.add(_problem_of(function, name, limits, fitness_range))  # type: ignore[attr-defined]
        return function

    return register


def maximize(
    function: Callable[..., Any],
    bounds: ArrayLike,
    *,
    iterations: int = 200,
    learner: str | Mapping[str, Any] = "elude",
    seed: int | None = None,
    fitness_range: tuple[float, float] | None = None,
) -> Result:
    """Runs a learner on a plain function, as described for `fitness`. `result.strategies` holds what it found."""
    kinds.problems.add(_problem_of(function, "function", _as_limits(bounds), fitness_range))
    return run({"seed": seed, "problem": {"kind": "function", "iterations": iterations}, "learner": learner})


def _as_limits(bounds: Any) -> Floats:
    """A (low, high) row for each dimension, from such pairs, from (lows, highs), or from SciPy's `Bounds`."""
    if hasattr(bounds, "lb"):
        bounds = list(zip(*np.broadcast_arrays(bounds.lb, bounds.ub), strict=True))
    try:
        limits = np.array(bounds, np.float64)
    except (TypeError, ValueError):
        limits = np.empty(0)
    if limits.ndim == 2 and len(limits) == 2 and (limits.shape[1] != 2 or _are_lows_and_highs(bounds, limits)):
        limits = limits.T
    if limits.shape[1:] != (2,) or not np.isfinite(limits).all() or (limits[:, 0] > limits[:, 1]).any():
        raise InputError(
            f"bounds need a finite (low, high) pair for each dimension, as in [(-5, 5)] * 3: {bounds!r:.100}"
        )
    return limits


def _are_lows_and_highs(bounds: Any, square: Floats) -> bool:
    """Two by two numbers fit either form, so their order and their brackets have to tell."""
    as_pairs, as_rows = square[:, 1] - square[:, 0], square[1] - square[0]
    if not (as_rows.min() >= 0 and as_rows.any()) or square[0, 1] == square[1, 0]:
        return False
    if not as_pairs.any():
        return True
    if isinstance(bounds[0], tuple) and (isinstance(bounds, list) or as_pairs.min() > 0):
        return False
    if as_pairs.min() < 0:
        return True
    usual_for_rows = isinstance(bounds, tuple) or (isinstance(bounds, list) and isinstance(bounds[0], np.ndarray))
    if usual_for_rows or not as_pairs.all():
        pairs, rows = (list(map(tuple, each.tolist())) for each in (square, square.T))
        raise InputError(f"these bounds can be read in two ways; write {pairs} for pairs, or {rows} for (lows, highs)")
    return False


def _problem_of(
    function: Callable[..., Any], name: str, limits: Floats, scale: tuple[float, float] | None
) -> type[FunctionProblem]:
    try:
        parameters = list(inspect.signature(function).parameters)[1:]
    except ValueError:  # Compiled functions may have no signature.
        parameters = []
    attributes = {
        "kind": name,
        "__doc__": function.__doc__ or "A fitness function.",
        "__module__": getattr(function, "__module__", None) or __name__,
        "function": staticmethod(function),
        "limits": limits,
        "scale": scale,
        "wanted": frozenset(parameters) & {"iteration", "evaluation", "rng"},
    }
    return type(name, (FunctionProblem,), attributes)
