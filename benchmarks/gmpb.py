"""GMPB beside the `gmpb` package. With the argument `ablation`, what each part of `race` is worth."""

import sys
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean

import gmpb
import numpy as np

import elude
from benchmarks.timing import print_table, side_by_side

ABLATION = Path(__file__).parents[1] / "examples" / "peaks" / "ablation.yaml"
POINTS, OUR_REPEATS = 800, 20


def time_instance(instance: str) -> list[object]:
    problem = {"kind": "gmpb", "instance": instance}
    spec = elude.Spec.parse({"seed": 1, "problem": problem, "learner": {"kind": "race", "informed": True}})
    shape = spec.problem.settings.shape
    config = gmpb.GMPBConfig(shape.dimensions, shape.peaks, lb=-50, ub=50, eta_range=(0, 50), auto_step=False)
    package = gmpb.GMPB(config, seed=1)
    # Uniform points are the worst case for us: near a peak, the others are ruled out by distance alone.
    points = elude.Batch(spec.problem.space.sample(np.random.default_rng(0), POINTS), 1)
    hundreds, eights = points.split(POINTS // 100), points.split(POINTS // 8)
    seconds = side_by_side(
        {
            "hundreds": lambda: [package.evaluate_batch(batch.candidates) for batch in hundreds],
            "ours": lambda: [spec.problem.score(batch) for batch in hundreds * OUR_REPEATS],
            "eights": lambda: [package.evaluate_batch(batch.candidates) for batch in eights],
            "run": lambda: elude.run(spec.to_dict(), threads=1).summary,
        },
        rounds=3,
        clock=time.process_time,
    )
    counts = {"hundreds": POINTS, "ours": POINTS * OUR_REPEATS, "eights": POINTS, "run": spec.problem.budget}
    theirs, ours, small, whole = (seconds[name] / count * 1e6 for name, count in counts.items())
    with tempfile.TemporaryDirectory() as folder:
        elude.run(spec, out=folder)
        stored = sum(file.stat().st_size for file in Path(folder).rglob("*") if file.is_file())
    return [instance, theirs, ours, theirs / ours, small, whole, small / whole, stored / 1e6]


def ablate() -> None:
    errors: dict[str, dict[str, float]] = {}
    for row in elude.run(ABLATION).table:
        errors.setdefault(row["learner"], {})[row["instance"]] = row["measures"]["offline_error"]["mean"]
    whole = errors["race"]
    rows = (
        [name, *found.values(), geometric_mean(error / whole[instance] for instance, error in found.items())]
        for name, found in errors.items()
    )
    print_table(["Offline error", *whole, "Against race"], rows)


def main() -> None:
    print("GMPB, in microseconds per evaluation. The package's times hold no learner; a whole run is race's.\n")
    header = ["Instance", "Package, batches of 100", "Ours", "Times faster"]
    header += ["Package, batches of 8", "Our whole run", "Times faster", "MB stored"]
    print_table(header, [time_instance(instance) for instance in ("F2", "F5", "F10")])


if __name__ == "__main__":
    ablate() if sys.argv[1:] == ["ablation"] else main()
