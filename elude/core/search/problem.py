"""A problem in which a learner searches for a vector: what its runs report."""

import math
from collections.abc import Sequence

import numpy as np

from elude.core.charts import Chart, Measure, Series
from elude.core.contracts import Experiment, Json, Record, Setup
from elude.core.metrics import Metrics
from elude.core.phases import Span
from elude.core.search.experiment import SearchExperiment
from elude.core.search.levels import levels, scored_in, summarize_phase
from elude.core.search.objective import Objective


class Problem(Objective):
    """An objective with the search loop, and the summary, measures and charts that every search has."""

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


def search_summary(metrics: Metrics, spans: Sequence[Span], fitness_range: tuple[float, float] | None) -> Json:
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
