"""The contract of a problem that scores vectors."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from elude.charts import Chart, Measure, Series
from elude.contracts import BaseProblem, Columns, Experiment, Json, Record, Setup
from elude.errors import EludeError
from elude.phases import Span, phase_at
from elude.search.batch import Batch, Scores
from elude.search.experiment import SearchExperiment
from elude.search.learner import Report, Space
from elude.search.levels import levels, scored_in, summarize_phase
from elude.state import State


class Problem(BaseProblem):
    """Scores candidates as a pure function of settings, seed and batch, so any thread or machine can take a share."""

    family: ClassVar[str] = "search"
    default_learner: ClassVar[str] = "elude"

    bounded: ClassVar[bool] = True
    """If not, `bounds` only says where learners start."""
    counts: ClassVar[tuple[str, ...]] = ()
    """Raw counts that `evaluate` returns beside fitness. Those of each iteration's best candidate are recorded."""
    folded: ClassVar[tuple[str, ...]] = ()
    """The metrics that `fold` reports."""
    held_out_trials: ClassVar[int] = 1
    """Over how many trials `held_out` is averaged. More than one makes sense when fitness is noisy."""
    releases_gil: bool = False
    """Whether threads can share a batch with profit."""

    @abstractmethod
    def bounds(self) -> tuple[ArrayLike, ArrayLike]:
        """The lowest and the highest value in each dimension."""

    @abstractmethod
    def evaluate(self, batch: Batch) -> Scores | ArrayLike:
        """The fitness of each row of `batch.candidates`. A row's fitness must not depend on how batches are cut."""

    @property
    def fitness_range(self) -> tuple[float, float] | None:
        """The lowest and highest possible fitness, if known. Regret and recovery time need it."""
        return None

    @property
    def comparison_scale(self) -> str:
        return self.kind + (" (fitness {:.12g} to {:.12g})".format(*self.fitness_range) if self.fitness_range else "")

    @property
    def grain(self) -> int:
        """Batches are best cut at multiples of this."""
        return 1

    @property
    def budget(self) -> int | None:
        """If given, the run ends with the iteration that uses up this many evaluations; `iterations` is a guess."""
        return None

    def epoch(self, iteration: int, evaluation: int) -> int:
        """A number that changes whenever the problem does. Informed baselines are told of that."""
        return phase_at(self.spans, iteration) if self.spans else 0

    def fold(self, state: State, batch: Batch, scores: Scores) -> Report:
        """Measures that depend on the order of evaluations. It sees each whole iteration and keeps `state` current."""
        return Report()

    @cached_property
    def space(self) -> Space:
        low, high = (np.array(side, np.float64, ndmin=1) for side in self.bounds())
        if low.shape != high.shape:
            low, high = map(np.array, np.broadcast_arrays(low, high))
        return Space(low, high, self.bounded, self.fitness_range)

    def score(self, batch: Batch) -> Scores:
        """`evaluate`, with its answer checked."""
        answer = self.evaluate(batch)
        scores = answer if isinstance(answer, Scores) else Scores(np.asarray(answer, np.float64))
        for name in ("fitness", *self.counts):
            values = scores.fitness if name == "fitness" else scores.counts.get(name)
            if np.asarray(values).shape != batch.candidates.shape[:1]:
                raise EludeError(
                    f"problem '{self.kind}': evaluate must return one {name} for each of its {len(batch)} candidates, "
                    f"but returned {'none' if values is None else f'shape {np.shape(values)}'}"
                )
        return scores

    def experiment(self, spec: Setup) -> Experiment:
        return SearchExperiment(spec)

    def summarize(self, record: Record) -> Json:
        return search_summary(record.metrics, self.spans, self.fitness_range)

    def measures(self, summary: Json) -> list[Measure]:
        return search_measures(summary)

    def charts(self, spec: Setup) -> list[Chart]:
        charts = [fitness_chart(self.fitness_range)]
        if self.counts:
            counts = tuple(Series(name, name) for name in self.counts)
            charts.append(Chart("counts", "Raw counts of the best candidate", counts, "count"))
        return charts + spec.learner.charts(spec.learner_settings)


def search_summary(metrics: Columns, spans: Sequence[Span], fitness_range: tuple[float, float] | None) -> Json:
    held_out, invalid = metrics["held_out"], int(metrics["invalid"].sum())
    done = len(held_out)
    warnings = [f"{invalid:,} evaluations gave NaN or infinity and were ranked last."] if invalid else []
    scored = len(scored_in(1, done))
    if lost := scored - np.count_nonzero(np.isfinite(held_out)):
        effect = (
            "count as the lowest fitness" if fitness_range and lost < scored else "leave their level without a value"
        )
        warnings.append(f"{lost:,} of {scored:,} held-out scores were NaN or infinite, and {effect}.")
    return levels(held_out, 1, done, fitness_range) | {
        "phases": [summarize_phase(span, held_out, fitness_range) for span in spans if span.first <= done],
        "invalid": invalid,
        "warnings": warnings,
    }


def search_measures(summary: Json) -> list[Measure]:
    measures = [Measure("regret", "regret", summary["regret"])] if "regret" in summary else []
    measures.append(Measure("final", "final level", summary["final"], "higher"))
    for number, phase in enumerate(summary["phases"], 1):
        if not scored_in(phase["first"], phase["last"]):
            continue  # too short to be judged, which is no fault of the learner
        name, label = f"phase_{number}", f"phase {number}"
        measures.append(Measure(f"{name}_final", f"{label} final level", phase["final"], "higher"))
        if "regret" in phase:
            recovery = math.inf if phase["recovery"] is None else phase["recovery"]
            measures.append(Measure(f"{name}_regret", f"{label} regret", phase["regret"]))
            measures.append(Measure(f"{name}_recovery", f"{label} recovery time", recovery))
    return measures


def fitness_chart(fitness_range: tuple[float, float] | None) -> Chart:
    series = (Series("held_out", "held out"), Series("best", "best"), Series("mean", "mean"))
    return Chart("fitness", "Fitness", series, "fitness", y_range=fitness_range)
