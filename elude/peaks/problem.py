"""Moving Peaks as a problem, with the field's two measures of error."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from elude.core.batch import Batch, Scores
from elude.core.charts import Chart, Measure, Series
from elude.core.contracts import Floats, Json, Record, Setup
from elude.core.errors import InputError, SpecError
from elude.core.search.learner import Report
from elude.core.search.problem import Problem
from elude.core.state import State
from elude.peaks.settings import PeaksSettings

if TYPE_CHECKING:
    from elude.peaks.landscapes import Landscapes

USUAL_BATCH = 100
"""Evaluations in an iteration, where the length of a run has to be guessed without its learner."""
WORTH_THREADS = 5000
"""Peaks times dimensions. With fewer, even asking whether to share a batch would show in a run's time."""
ERRORS = {"offline_error": "offline error", "best_error_before_change": "best error before change"}


class MovingPeaks(Problem):
    """Branke's Moving Peaks: cones that move, rise and widen after every so many evaluations."""

    kind = "moving-peaks"
    Settings = PeaksSettings
    settings: PeaksSettings
    default_learner = "mqso"
    folded = ("evaluations", "optimum", "error", *ERRORS)

    _landscapes: "Landscapes | None" = None

    def __init__(self, settings: PeaksSettings, seed: int) -> None:
        super().__init__(settings, seed)
        self.releases_gil = settings.peaks * settings.dimensions >= WORTH_THREADS

    @property
    def budget(self) -> int:
        return self.settings.environments * self.settings.change_every

    @property
    def iterations(self) -> int:
        return math.ceil(self.budget / USUAL_BATCH)

    @property
    def comparison_scale(self) -> str:
        """Errors are differences of height."""
        return f"{self.kind} (heights {self.settings.min_height:.12g} to {self.settings.max_height:.12g})"

    def bounds(self) -> tuple[Floats, float]:
        return np.zeros(self.settings.dimensions), self.settings.size

    def epoch(self, iteration: int, evaluation: int) -> int:
        return evaluation // self.settings.change_every

    def landscapes(self, evaluations: int) -> "Landscapes":
        """The environments of the run, or more if it takes more to cover `evaluations`."""
        made = self._landscapes
        if made is None or made.evaluations < evaluations:
            from elude.peaks.landscapes import Landscapes

            count = max(self.settings.reach, self.epoch(0, evaluations) + 1)
            made = self._landscapes = Landscapes(self.settings, self.seed, count)
        return made

    def evaluate(self, batch: Batch) -> Scores:
        # The kernel checks no index.
        if batch.candidates.shape[1] != self.settings.dimensions or batch.evaluation < 0:
            raise InputError(f"candidates need {self.settings.dimensions} coordinates, and evaluations count from 0")
        return Scores(self.landscapes(batch.evaluation + len(batch.candidates)).fitness(batch))

    def fold(self, state: State, batch: Batch, scores: Scores) -> Report:
        if not state:
            state["totals"] = np.zeros(3)
        period, fitness, done = self.settings.change_every, scores.fitness, batch.evaluation
        landscapes, events = self.landscapes(done + len(fitness)), []
        while len(fitness):
            room = period - done % period
            part, fitness = fitness[:room], fitness[room:]
            error, error_sum, final_error_sum = landscapes.follow(state["totals"].reshape(3), part, done)
            done += len(part)
            ended = done // period
            metrics = {
                "error": error,
                "offline_error": error_sum / done,
                "best_error_before_change": final_error_sum / ended if ended else math.nan,
            }
            if len(part) == room:
                known = {name: _known(value) for name, value in metrics.items()}
                events.append({"kind": "environment_end", "environment": ended} | known)
        return Report(metrics | {"evaluations": done, "optimum": landscapes.optima[(done - 1) // period]}, events)

    def extended(self, iterations: int, phases: Sequence[Any]) -> Json:
        """Adds whole environments: enough for `iterations` of the usual size."""
        if phases:
            raise SpecError.at("phases", "Moving Peaks has no phases; extend it by iterations")
        more = math.ceil(iterations * USUAL_BATCH / self.settings.change_every)
        return self.settings.model_dump(mode="json") | {"environments": self.settings.environments + more}

    def summarize(self, record: Record) -> Json:
        metrics = record.metrics
        evaluations = int(metrics["evaluations"][-1]) if len(metrics["iteration"]) else 0
        errors = {name: _known(metrics[name][-1]) if evaluations else None for name in ERRORS}
        if evaluations > self.budget:
            # The last row counts evaluations past the budget, as it would in a longer run. The event does not.
            ends = [event for event in record.events if event["kind"] == "environment_end"]
            errors = {name: ends[self.settings.environments - 1][name] for name in ERRORS}
        return errors | {"evaluations": min(evaluations, self.budget)} | super().summarize(record)

    def measures(self, summary: Json) -> list[Measure]:
        return [Measure(name, label, summary[name]) for name, label in ERRORS.items()]

    def charts(self, spec: Setup) -> list[Chart]:
        errors = tuple(Series(name, label) for name, label in ERRORS.items())
        fitness = (Series("best", "best"), Series("optimum", "optimum"))
        return [
            Chart("errors", "Mean errors so far", errors, "error"),
            Chart("error", "Error of the best since the last change", (Series("error", "error"),), "error"),
            Chart("fitness", "Fitness", fitness, "fitness"),
            *spec.learner.charts(spec.learner_settings),
        ]


def _known(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
