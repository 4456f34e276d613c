"""False positives and power of the comparisons, by simulation, beside unpaired tests of all cells in one list."""

import math
from itertools import combinations

import numpy as np

from benchmarks.timing import print_table
from elude.statistics.differences import differences

NULL_STUDIES, STUDIES = 2000, 300
LAYOUTS = ((1, 2), (1, 3), (4, 3))
"""Instances and learners."""
SEEDS = (5, 10, 31)
SHAPES = {
    "normal": lambda values, rng: values,
    "skewed": lambda values, rng: np.exp(2 * values),
    "ties": lambda values, rng: np.round(values),
    "infinities": lambda values, rng: np.where(values > 0.5, math.inf, values),
    "two outcomes": lambda values, rng: values / 100 + rng.integers(2, size=values.shape),
}


def study(rng, layout, seeds, correlation, step=0.0, shape="normal"):
    """Costs by instance, learner and seed, of variance 1. Each learner is worse than the one before by `step`."""
    instances, learners = layout
    luck, noise = rng.normal(size=(instances, 1, seeds)), rng.normal(size=(instances, learners, seeds))
    values = math.sqrt(correlation) * luck + math.sqrt(1 - correlation) * noise + step * np.arange(learners)[:, None]
    return SHAPES[shape](values, rng)


def found(costs, paired=True):
    """Whether each pair of learners differs on each instance. Unpaired, the correction counts every pair of cells."""
    samples = [[dict(enumerate(cell)) if paired else cell for cell in cells] for cells in costs.tolist()]
    pairs = [pair for cells in samples for pair in combinations(cells, 2)]
    if paired:
        return [each.significant for each in differences(pairs)]
    # Instances lie far apart, so pairs across them come first in Holm's order, and drop out if they are significant.
    across, far = math.comb(costs[..., 0].size, 2) - len(pairs), (costs[0, 0].tolist(), (costs[0, 0] + 1e9).tolist())
    return [each.significant for each in differences(pairs + [far] * across)[: len(pairs)]]


def false_positives(rng, layout, seeds, correlation, shape, studies):
    """The share of studies of equal learners in which any difference is found."""
    return float(np.mean([any(found(study(rng, layout, seeds, correlation, shape=shape))) for _ in range(studies)]))


def power(rng, layout, seeds, correlation, studies):
    """The share of real differences that are found, unpaired and paired. Steps shrink as the seeds grow."""
    drawn = [study(rng, layout, seeds, correlation, step=4 / math.sqrt(seeds)) for _ in range(studies)]
    return [float(np.mean([found(costs, paired) for costs in drawn])) for paired in (False, True)]


def main() -> None:
    rng, cases = np.random.default_rng(0), [(layout, seeds) for layout in LAYOUTS for seeds in SEEDS]
    print(f"Percent of {NULL_STUDIES:,} studies with a false positive, at a correlation of 0 / 0.9.\n")
    rows = []
    for layout, seeds in cases:
        rates = ([false_positives(rng, layout, seeds, r, shape, NULL_STUDIES) for r in (0, 0.9)] for shape in SHAPES)
        rows.append((*layout, seeds, *(f"{100 * apart:.1f} / {100 * close:.1f}" for apart, close in rates)))
    print_table(("instances", "learners", "seeds", *SHAPES), rows)
    print(f"Percent of real differences found in {STUDIES} studies, unpaired in one list / paired by instance.\n")
    correlations, rows = (0, 0.5, 0.9), []
    for layout, seeds in cases:
        shares = (power(rng, layout, seeds, correlation, STUDIES) for correlation in correlations)
        rows.append((*layout, seeds, *(f"{100 * before:.0f} / {100 * now:.0f}" for before, now in shares)))
    print_table(("instances", "learners", "seeds", *(f"correlation {each}" for each in correlations)), rows)


if __name__ == "__main__":
    main()
