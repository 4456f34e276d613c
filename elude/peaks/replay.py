"""A few environments as a film: the landscape, its true peaks and the learner's points, on the first two axes."""

import base64
from collections.abc import Mapping
from typing import TYPE_CHECKING, cast

import numpy as np

from elude.core.batch import Batch, Scores
from elude.core.contracts import Floats, Json, Record
from elude.core.errors import InputError, suggest
from elude.core.evaluator import Evaluator, Scorer
from elude.core.search.experiment import SearchExperiment
from elude.core.search.learner import Space
from elude.core.search.objective import Objective

if TYPE_CHECKING:
    from elude.peaks.landscapes import Landscapes

ENVIRONMENTS, FRAMES, POINTS_IN_A_FRAME, GRID = 5, 40, 16, 96
MOST_REPEATED = 10**9
"""Evaluations times dimensions times the peaks (counted as at least 100), up to which a run is played again."""
MOST_KEPT = 5_000_000
"""Evaluations times dimensions in one film."""
MOST_PROJECTED, MOST_MARKED = 30, 200
"""Of the highest peaks."""

Points = tuple[Floats, Floats, Floats]
"""Their numbers among the run's evaluations, their positions and their fitness."""


class _Recorder(Evaluator):
    def __init__(self) -> None:
        super().__init__(1)
        self.rounds: list[Points] = []

    def evaluate(self, problem: Scorer, batch: Batch) -> Scores:
        scores = problem.score(batch)
        if not batch.held_out:
            self.rounds.append(
                (batch.evaluation + np.arange(len(batch), dtype=float), batch.candidates, scores.fitness)
            )
        return scores


def replay(record: Record, landscapes: "Landscapes", environments: int, request: Mapping[str, str]) -> Json:
    """From the environment in which the iteration `iteration` ends, which is by default the first."""
    counts, period = record.metrics["evaluations"], landscapes.change_every
    if not len(counts):
        raise InputError("there is nothing to replay until the first iteration is done")
    for name in request.keys() - {"iteration"}:
        raise InputError(f"this replay has no option {name[:50]!r}; {suggest(name, ['iteration'])}")
    text = str(request.get("iteration", 1)).strip()
    if not (text.isdecimal() and len(text) < 10 and 1 <= int(text) <= len(counts)):
        raise InputError(f"'iteration' must be a whole number from 1 to {len(counts):,}, not {text[:50]!r}")
    reached = min(int(counts[-1] - 1) // period + 1, environments)
    first = min(int(counts[int(text) - 1] - 1) // period, reached - 1) if "iteration" in request else 0
    shown = range(first, min(first + ENVIRONMENTS, reached))
    start, stop = first * period, min(shown.stop * period, int(counts[-1]))
    space = cast(Objective, record.spec.problem).space
    size = space.dimension * max(landscapes.heights.shape[1], 100)
    affordable = stop * size <= MOST_REPEATED and (stop - start) * space.dimension <= MOST_KEPT
    asked = _played_again(record, start, stop) if affordable and record.spec.is_ours else None
    points = asked or _recommended(record, space, start, stop)
    return {
        "type": "peaks",
        "iteration": int(text),
        "later_iteration": int(np.searchsorted(counts, stop, "right")) + 1 if shown.stop < reached else 1,
        "dimensions": space.dimension,
        "points": "evaluated" if asked else "recommended",
        "grid": GRID,
        "environments": [_environment(landscapes, number, space, points, stop) for number in shown],
    }


def _played_again(record: Record, start: int, stop: int) -> Points | None:
    """None if the run does not repeat here, as on another platform."""
    experiment, recorder = SearchExperiment(record.spec), _Recorder()
    counts, errors = record.metrics["evaluations"], record.metrics["offline_error"]
    for row in range(np.searchsorted(counts, stop) + 1):
        experiment.compiled &= counts[row] <= start  # Compiled rounds do not pass the evaluator.
        block = experiment.advance(recorder if counts[row] > start else Evaluator(1), 0)
        if block.rows[0, experiment.columns.index("offline_error")] != errors[row]:
            return None
    return cast(Points, tuple(map(np.concatenate, zip(*recorder.rounds, strict=True))))


def _recommended(record: Record, space: Space, start: int, stop: int) -> Points:
    numbers = record.metrics["evaluations"] - 1
    rows = [iteration - 1 for iteration in sorted(record.strategies) if start <= numbers[iteration - 1] < stop]
    rows = rows[:: len(rows) // (ENVIRONMENTS * FRAMES * POINTS_IN_A_FRAME) + 1]
    positions = np.array([record.strategies[row + 1] for row in rows]).reshape(-1, space.dimension)
    return numbers[rows], positions, record.metrics["held_out"][rows]


def _environment(landscapes: "Landscapes", number: int, space: Space, points: Points, stop: int) -> Json:
    period, highest = landscapes.change_every, np.argsort(-landscapes.heights[number])
    inside = (points[0] // period == number) & np.isfinite(points[2])
    numbers, places, fitness = points[0][inside] % period, _flat(points[1][inside], space), points[2][inside]
    # Most happens just after a change, so the frames are closest there.
    ends = np.unique(np.ceil(min(period, stop - number * period) * np.linspace(0, 1, FRAMES + 1)[1:] ** 3))
    frames, before = [], 0
    for end, seen in zip(ends, np.searchsorted(numbers, ends), strict=True):
        frame = {"evaluations": int(end), "points": places[before:seen][-POINTS_IN_A_FRAME:].tolist()}
        if seen:
            best = fitness[:seen].argmax()
            frame |= {"best": places[best].tolist(), "error": landscapes.optima[number] - float(fitness[best])}
        frames.append(frame)
        before = seen
    return {
        "number": number + 1,
        "peaks": _flat(landscapes.centres[number, highest[:MOST_MARKED]], space).tolist(),
        "depths": base64.b64encode(_depths(landscapes, number, space, highest).tobytes()).decode(),
        "frames": frames,
    }


def _flat(positions: Floats, space: Space) -> Floats:
    """The first two coordinates, from 0 to 1. With only one, the other is a half."""
    flat = np.full((len(positions), 2), 0.5)
    flat[:, : space.dimension] = ((positions - space.low) / (space.high - space.low))[:, :2]
    return flat.round(4)


def _depths(landscapes: "Landscapes", number: int, space: Space, highest: np.ndarray) -> np.ndarray:
    """The root of the depth below the optimum, as bytes by row. Each peak is cut through its own centre."""
    shares = (np.indices((GRID, GRID))[::-1].reshape(2, -1).T + 0.5) / GRID
    plane = (space.low[:2] + (space.high - space.low)[:2] * shares)[:, : space.dimension]
    surface, fitness = np.full(len(plane), -np.inf), np.empty(len(plane))
    if space.dimension <= 2:
        landscapes.score(np.ascontiguousarray(plane), landscapes.peaks[number], surface)
    else:
        for peak in highest[: min(MOST_PROJECTED, 1 + 20_000 // space.dimension**2)]:
            positions = np.tile(landscapes.centres[number, peak], (len(plane), 1))
            positions[:, :2] = plane
            landscapes.score(positions, landscapes.peaks[number].take([peak], landscapes.peak_axis), fitness)
            np.maximum(surface, fitness, out=surface)
    depths = np.sqrt(np.maximum(landscapes.optima[number] - surface, 0))
    return (255 * np.minimum(depths / (np.quantile(depths, 0.98) or 1), 1)).astype(np.uint8)
