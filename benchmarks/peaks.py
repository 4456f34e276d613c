"""Moving Peaks beside DEAP's. With the argument `learners`, every learner's errors."""

import random
import sys
import time
from pathlib import Path

import numpy as np
from deap.benchmarks import movingpeaks

import elude
from benchmarks.timing import print_table, side_by_side

LEARNERS = Path(__file__).parents[1] / "examples" / "peaks" / "learners.yaml"
DEAP_EVALUATIONS = 10_000


def time_peaks(peaks: int, dimensions: int) -> list[object]:
    problem = {"kind": "moving-peaks", "peaks": peaks, "dimensions": dimensions}
    spec = elude.Spec.parse({"seed": 1, "problem": problem})
    points = spec.problem.space.sample(np.random.default_rng(1), DEAP_EVALUATIONS)
    lists, batches = points.tolist(), elude.Batch(points, 1).split(DEAP_EVALUATIONS // 100)

    def deap() -> None:
        landscape = movingpeaks.MovingPeaks(dimensions, random.Random(1), **movingpeaks.SCENARIO_2 | {"npeaks": peaks})
        for point in lists:
            landscape(point)

    def landscape_alone() -> None:
        totals: dict[str, object] = {}
        for batch in batches:
            spec.problem.fold(totals, batch, spec.problem.score(batch))

    seconds = side_by_side(
        {"deap": deap, "alone": landscape_alone, "run": lambda: elude.run(spec.to_dict(), threads=1).summary},
        rounds=3,
        clock=time.process_time,
    )
    theirs, alone = (seconds[name] / DEAP_EVALUATIONS * 1e6 for name in ("deap", "alone"))
    whole = seconds["run"] / spec.problem.budget * 1e6
    return [f"{peaks} peaks, {dimensions} dimensions", theirs, alone, theirs / alone, whole, theirs / whole]


def compare_learners() -> None:
    def estimate(row: dict, measure: str) -> str:
        values = row["measures"][measure]
        return f"{values['mean']:.2f} ± {values['high'] - values['mean']:.2f}"

    table = sorted(elude.run(LEARNERS).table, key=lambda row: row["rank"])
    rows = ([row["label"], estimate(row, "offline_error"), estimate(row, "best_error_before_change")] for row in table)
    print_table(["Learner", "Offline error", "Best error before change"], rows)


def main() -> None:
    print("Moving Peaks, in microseconds per evaluation. DEAP's time holds no learner; a whole run is mqso's.\n")
    header = ["Landscape", "DEAP", "Ours alone", "Times faster", "Our whole run", "Times faster"]
    print_table(header, [time_peaks(10, 5), time_peaks(50, 10)])


if __name__ == "__main__":
    compare_learners() if sys.argv[1:] == ["learners"] else main()
