"""Moving Peaks as a problem, with the field's two measures of error."""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from elude.core.batch import Batch, Scores
from elude.core.charts import Chart, Measure, Series
from elude.core.contracts import Floats, Json, Record, Setup
from elude.core.controls import Controls, ReplayOption
from elude.core.errors import InputError, SpecError
from elude.core.search.learner import CompiledFitness, Report
from elude.core.search.problem import Problem
from elude.core.state import State
from elude.peaks.replay import replay
from elude.peaks.settings import PeaksSettings, reach

if TYPE_CHECKING:
    from elude.peaks.landscapes import Landscapes

USUAL_BATCH = 100
"""Evaluations in an iteration, where the length of a run has to be guessed without its learner."""
WORTH_THREADS = 5000
"""Peaks times dimensions. With fewer, even asking whether to share a batch would show in a run's time."""
ERRORS = {"offline_error": "offline error", "best_error_before_change": "best error before change"}


class ChangingPeaks(Problem):
    """What both benchmarks share. Their settings have `environments`, `min_height` and `max_height`."""

    folded = ("evaluations", "optimum", "error", *ERRORS)

    _landscapes: "Landscapes | None" = None

    def __init__(self, settings: Any, seed: int, peaks: int, dimensions: int, change_every: int) -> None:
        super().__init__(settings, seed)
        self.dimensions, self.change_every = dimensions, change_every
        self.releases_gil = peaks * dimensions >= WORTH_THREADS

    @abstractmethod
    def make_landscapes(self, count: int) -> "Landscapes":
        """The first so many environments. With a higher count they begin alike."""

    @property
    def budget(self) -> int:
        return self.settings.environments * self.change_every

    @property
    def iterations(self) -> int:
        return math.ceil(self.budget / USUAL_BATCH)

    @property
    def comparison_scale(self) -> str:
        """Errors are differences of height."""
        return f"{self.kind} (heights {self.settings.min_height:.12g} to {self.settings.max_height:.12g})"

    def epoch(self, iteration: int, evaluation: int) -> int:
        return evaluation // self.change_every

    def evaluations_left(self, evaluation: int) -> int:
        return self.change_every - evaluation % self.change_every

    def compiled_fitness(self, evaluation: int) -> CompiledFitness:
        return self.landscapes(evaluation + 1).compiled_fitness(evaluation)

    def landscapes(self, evaluations: int) -> "Landscapes":
        """The environments of the run, or more if it takes more to cover `evaluations`."""
        made = self._landscapes
        if made is None or made.evaluations < evaluations:
            count = max(reach(self.settings.environments, self.change_every), self.epoch(0, evaluations) + 1)
            made = self._landscapes = self.make_landscapes(count)
        return made

    def evaluate(self, batch: Batch) -> Scores:
        # The kernel checks no index.
        if batch.candidates.shape[1] != self.dimensions or batch.evaluation < 0:
            raise InputError(f"candidates need {self.dimensions} coordinates, and evaluations count from 0")
        return Scores(self.landscapes(batch.evaluation + len(batch.candidates)).fitness(batch))

    def fold(self, state: State, batch: Batch, scores: Scores) -> Report:
        if not state:
            state["totals"] = np.zeros(3)
        period, fitness, done = self.change_every, scores.fitness, batch.evaluation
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
            raise SpecError.at("phases", f"'{self.kind}' has no phases; extend it by iterations")
        more = math.ceil(iterations * USUAL_BATCH / self.change_every)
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

    @property
    def controls(self) -> Controls:
        note = (
            f"It grows by whole environments of {self.change_every:,} evaluations, {USUAL_BATCH} for each iteration "
            "that you ask for. A learner that spends another number in an iteration takes more or fewer."
        )
        return Controls(1, (ReplayOption("iteration", "From iteration", "1"),), extension_note=note)

    def replay(self, record: Record, request: Mapping[str, str]) -> Json:
        return replay(record, self.landscapes(0), self.settings.environments, request)


class MovingPeaks(ChangingPeaks):
    """Branke's Moving Peaks: cones that move, rise and widen after every so many evaluations."""

    kind = "moving-peaks"
    Settings = PeaksSettings
    settings: PeaksSettings
    default_learner = "mqso"

    def __init__(self, settings: PeaksSettings, seed: int) -> None:
        super().__init__(settings, seed, settings.peaks, settings.dimensions, settings.change_every)

    def bounds(self) -> tuple[Floats, float]:
        return np.zeros(self.dimensions), self.settings.size

    def make_landscapes(self, count: int) -> "Landscapes":
        from elude.peaks.cones import cone_landscapes

        return cone_landscapes(self.settings, self.seed, count)


def _known(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
