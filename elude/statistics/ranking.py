"""Cells ranked by one measure, compared, and judged in words."""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations

from elude.core.charts import Measure
from elude.core.contracts import Json
from elude.statistics.estimates import in_words, mean_of
from elude.statistics.ranks import Difference, can_tell, differences, seeds_needed

MOST_CELLS_FOR_ALL_PAIRS = 20
MOST_NAMED = 3
TOO_FEW = "too few runs to tell"


def rank(rows: Sequence[Json], samples: Mapping[int, Sequence[float]], measure: Measure) -> tuple[list[Json], str]:
    """Fills in each row's `rank` and `verdict`, and returns the comparisons and the verdict on them all.

    A cell is set only against those on its own scale. NaN, a run with no valid value, counts as the worst.
    """
    sign = 1 if measure.better == "lower" else -1
    scales: dict[str, dict[int, list[float]]] = {row["scale"]: {} for row in rows if row["scale"]}
    for cell, values in samples.items():
        costs = sorted(math.inf if math.isnan(value) else sign * value for value in values)
        scales.setdefault(rows[cell]["scale"], {})[cell] = costs
    family = sum(math.comb(sum(len(costs) > 1 for costs in cells.values()), 2) for cells in scales.values())
    shared = {scale: cells for scale, cells in scales.items() if len(cells) > 1 or len(scales) == 1}
    possible = sum(math.comb(len(cells), 2) for cells in shared.values())
    found = {scale: _rank_on_one_scale(rows, cells, measure, family, possible) for scale, cells in shared.items()}
    comparisons = [each for pairs, _ in found.values() for each in pairs]
    if len(scales) == 1:
        return comparisons, next(iter(found.values()))[1]
    verdicts = [f"Results on different scales are not ranked against each other: {listed(list(scales))}."]
    verdicts += [f"On {scale}: {verdict}" for scale, (_, verdict) in found.items()][:MOST_NAMED]
    if len(found) > MOST_NAMED:
        verdicts.append("The table ranks the cells of the other scales too.")
    return comparisons, " ".join(verdicts)


def _rank_on_one_scale(
    rows: Sequence[Json], costs: Mapping[int, Sequence[float]], measure: Measure, family: int, possible: int
) -> tuple[list[Json], str]:
    """`family` counts the pairs that can be tested on all scales, and `possible` those that more seeds would allow."""
    standing = {cell: _standing(values) for cell, values in costs.items()}
    order = sorted(costs, key=standing.__getitem__)
    places: dict[tuple[float, ...], int] = {}
    for place, cell in enumerate(order, 1):
        rows[cell]["rank"] = places.setdefault(standing[cell], place)

    testable = [cell for cell in order if len(costs[cell]) > 1]
    leader = order[0]
    if len(testable) <= MOST_CELLS_FOR_ALL_PAIRS:
        pairs = list(combinations(testable, 2))
    else:
        # The leader is picked by the data, so the correction still counts every pair.
        pairs = [(testable[0], other) for other in testable[1:]]
    found = dict(zip(pairs, differences([(costs[a], costs[b]) for a, b in pairs], family), strict=True))

    def enough(a: int, b: int) -> bool:
        return (a, b) in found and can_tell(len(costs[a]), len(costs[b]), family)

    beaten = {b for (a, b), test in found.items() if a == leader and test.significant and test.effect > 0}
    for cell in order:
        unbeaten = "not clearly worse" if enough(leader, cell) else TOO_FEW
        rows[cell]["verdict"] = "leads" if rows[cell]["rank"] == 1 else "worse" if cell in beaten else unbeaten
    comparisons = [_comparison(rows[a], rows[b], test, measure, enough(a, b)) for (a, b), test in found.items()]

    verdict = _verdict(rows[leader], [rows[cell] for cell in order[1:]], beaten, measure)
    if better := [rows[b] for (a, b), test in found.items() if a == leader and test.significant and test.effect < 0]:
        verdict += f" Run for run, it is significantly worse than {names(better)}."
    if len(order) > 1 and not beaten:
        needed = seeds_needed(possible)
        if len(costs[leader]) < needed:
            verdict += f" Telling {len(order):,} cells apart takes at least {needed} seeds."
    return comparisons, verdict


def _standing(costs: Sequence[float]) -> tuple[float, ...]:
    """The share of infinitely bad runs comes first, then that of infinitely good ones, then the mean of the others."""
    finite = [cost for cost in costs if math.isfinite(cost)]
    return costs.count(math.inf) / len(costs), -costs.count(-math.inf) / len(costs), mean_of(finite or [0])


def _comparison(first: Json, second: Json, test: Difference, measure: Measure, enough_runs: bool) -> Json:
    better, worse = (row["label"] for row in ((first, second) if test.effect >= 0 else (second, first)))
    if test.significant:
        words = f"'{better}' beats '{worse}' on {measure.label}, with a {test.size} effect"
    elif not enough_runs:
        words = f"Too few runs to tell '{better}' from '{worse}' on {measure.label}"
    else:
        words = f"No clear difference in {measure.label} between '{better}' and '{worse}'"
    return {
        "a": first["cell"],
        "b": second["cell"],
        "p": test.p,
        "p_holm": test.p_holm,
        "effect": test.effect,
        "size": test.size,
        "significant": test.significant,
        "verdict": f"{words} (corrected p = {test.p_holm:.2g}).",
    }


def _verdict(leader: Json, others: Sequence[Json], beaten: set[int], measure: Measure) -> str:
    level = in_words(leader["measures"][measure.name])
    if not others:
        return f"'{leader['label']}' has {measure.label} {level}; there is no other result to compare it with."
    if all(row["rank"] == 1 for row in others):
        return f"Every cell with a result has the same {measure.label} on average ({level})."
    extreme = "lowest" if measure.better == "lower" else "highest"
    lead = f"'{leader['label']}' has the {extreme} {measure.label} ({level})"
    close = [row for row in others if row["cell"] not in beaten]
    if not close:
        return f"{lead} and is significantly better than {names(others)}."
    if all(row["verdict"] == TOO_FEW for row in others):
        return f"{lead}, but there are too few runs to tell it from {names(others)}."
    if not beaten:
        return f"{lead}, but is not significantly better than {names(others)}."
    clear = [row for row in others if row["cell"] in beaten]
    return f"{lead}. It is significantly better than {names(clear)}, but not than {names(close)}."


def names(rows: Sequence[Json]) -> str:
    return listed([f"'{row['label']}'" for row in rows])


def listed(items: Sequence[str]) -> str:
    if len(items) > MOST_NAMED:
        items = [*items[: MOST_NAMED - 1], f"{len(items) - MOST_NAMED + 1:,} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
