"""Cells ranked by one measure, compared, and judged in words."""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations

from elude.charts import Measure
from elude.contracts import Json
from elude.statistics.estimates import in_words, mean_of
from elude.statistics.ranks import Difference, can_tell, differences, seeds_needed

MOST_CELLS_FOR_ALL_PAIRS = 20
MOST_NAMED = 3
TOO_FEW = "too few runs to tell"


def rank(rows: Sequence[Json], samples: Mapping[int, Sequence[float]], measure: Measure) -> tuple[list[Json], str]:
    """Fills in each row's `rank` and `verdict`, and returns the comparisons and the verdict on them all."""
    sign = 1 if measure.better == "lower" else -1
    costs = {cell: [sign * value for value in values] for cell, values in samples.items()}
    standing = {cell: _standing(values) for cell, values in costs.items()}
    order = sorted(costs, key=standing.__getitem__)
    places: dict[tuple[float, float], int] = {}
    for place, cell in enumerate(order, 1):
        rows[cell]["rank"] = places.setdefault(standing[cell], place)

    testable = [cell for cell in order if len(costs[cell]) > 1]
    family = math.comb(len(testable), 2)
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
    if len(order) > 1 and not beaten:
        needed = seeds_needed(math.comb(len(order), 2))
        if len(costs[leader]) < needed:
            verdict += f" Telling {len(order):,} cells apart takes at least {needed} seeds."
    return comparisons, verdict


def why_unranked(scales: Sequence[str]) -> str:
    return (
        f"These runs are not ranked, because their results are on different scales: {_listed(scales)}. "
        "Only runs of one kind of problem, environment and fitness range can be compared."
    )


def _standing(costs: Sequence[float]) -> tuple[float, float]:
    """Runs that never got there come first in the reckoning, and then the mean of the others."""
    known = [cost for cost in costs if cost != math.inf]
    return 1 - len(known) / len(costs), mean_of(known or [0])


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
        return f"{lead} and is significantly better than {_names(others)}."
    if all(row["verdict"] == TOO_FEW for row in others):
        return f"{lead}, but there are too few runs to tell it from {_names(others)}."
    if not beaten:
        return f"{lead}, but is not significantly better than {_names(others)}."
    clear = [row for row in others if row["cell"] in beaten]
    return f"{lead}. It is significantly better than {_names(clear)}, but not than {_names(close)}."


def _names(rows: Sequence[Json]) -> str:
    return _listed([f"'{row['label']}'" for row in rows])


def _listed(names: Sequence[str]) -> str:
    if len(names) > MOST_NAMED:
        names = [*names[: MOST_NAMED - 1], f"{len(names) - MOST_NAMED + 1:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
