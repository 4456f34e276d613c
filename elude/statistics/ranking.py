"""Cells ranked by one measure, compared, and judged in words."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations

from elude.core.charts import Measure
from elude.core.contracts import Json
from elude.statistics import overall
from elude.statistics.differences import Difference, Sample, differences, seeds_needed, values_of
from elude.statistics.estimates import in_words, mean_of
from elude.statistics.words import MOST_NAMED, listed, names

MOST_CELLS_FOR_ALL_PAIRS, MOST_PAIRS = 20, 5000
TOO_FEW = "too few runs to tell"

Tests = dict[tuple[int, int], Difference]


def rank(rows: Sequence[Json], costs: Mapping[int, Sample], measure: Measure) -> Json:
    """Fills in each row's `rank` and `verdict`, and gives `comparisons`, `overall` and the `verdict` on them all.

    A cell is set only against those of its own instance and scale. One correction covers all the tests.
    """
    pools: dict[tuple[str, str], list[int]] = {(row["instance"], row["scale"]): [] for row in rows if row["scale"]}
    for cell in costs:
        pools.setdefault((rows[cell]["instance"], rows[cell]["scale"]), []).append(cell)
    alone = len(pools) == 1 and len({row["instance"] for row in rows}) == 1
    orders = {key: _ordered(rows, cells, costs) for key, cells in pools.items() if len(cells) > 1 or alone}
    testable = [[cell for cell in order if len(costs[cell]) > 1] for order in orders.values()]
    family = sum(math.comb(len(cells), 2) for cells in testable)
    pairs = [pair for cells in testable for pair in _pairs(cells, family)]
    tests = dict(zip(pairs, differences([(costs[a], costs[b]) for a, b in pairs], family), strict=True))

    verdicts = {key: _judge(rows, order, tests, measure) for key, order in orders.items()}
    comparisons = [_comparison(rows[a], rows[b], test, measure) for (a, b), test in tests.items()]
    over_all = overall.overall(rows, comparisons)
    words = [*_kept_apart(rows, list(pools), bool(orders))]
    if over_all:
        words.append(overall.in_words(over_all))
    elif alone:
        words += verdicts.values()
    else:
        by_instance = len({instance for instance, _ in pools}) > 1
        words += [f"On {key[not by_instance]}: {verdict}" for key, verdict in verdicts.items()][:MOST_NAMED]
        words += ["The table ranks the other cells too."] * (len(verdicts) > MOST_NAMED)
        if len({instance for instance, _ in orders}) > 1:
            words.append("There are no average ranks: they need two instances on which every learner has a result.")
    sizes = [len(order) for order in orders.values()]
    if any(rows[cell]["verdict"] == TOO_FEW for order in orders.values() for cell in order):
        needed = seeds_needed(sum(math.comb(size, 2) for size in sizes))
        if min(len(costs[order[0]]) for order in orders.values()) < needed:
            words.append(f"To be sure of telling {sum(sizes):,} cells apart, run at least {needed} seeds.")
    return {"comparisons": comparisons, "overall": over_all, "verdict": " ".join(words)}


def _kept_apart(rows: Sequence[Json], pools: Sequence[tuple[str, str]], any_ranked: bool) -> Iterator[str]:
    instances = Counter(instance for instance, _ in pools)
    if len(every := [f"'{name}'" for name in dict.fromkeys(row["instance"] for row in rows)]) > 1:
        yield f"Learners are compared within each of {len(every):,} instances."
        if not any_ranked:
            yield f"None of them has results of two learners on one scale: {listed(every)}."
    scales = list(dict.fromkeys(scale for instance, scale in pools if instances[instance] > 1 or not any_ranked))
    if len(scales) > 1:
        yield f"Results on different scales are not ranked against each other: {listed(scales)}."


def _ordered(rows: Sequence[Json], cells: Sequence[int], costs: Mapping[int, Sample]) -> list[int]:
    """Gives each its `rank`."""
    standing = {cell: _standing(sorted(values_of(costs[cell]))) for cell in cells}
    order = sorted(cells, key=standing.__getitem__)
    places: dict[tuple[float, ...], int] = {}
    for place, cell in enumerate(order, 1):
        rows[cell]["rank"] = places.setdefault(standing[cell], place)
    return order


def _pairs(order: Sequence[int], family: int) -> Iterable[tuple[int, int]]:
    if len(order) <= MOST_CELLS_FOR_ALL_PAIRS and family <= MOST_PAIRS:
        return combinations(order, 2)
    return [(order[0], other) for other in order[1:]]  # The data picked the leader, so `family` still counts all.


def _judge(rows: Sequence[Json], order: Sequence[int], tests: Tests, measure: Measure) -> str:
    """Gives each its `verdict`, which sets it against the leader."""
    leader, *others = order
    against = {cell: tests[leader, cell] for cell in others if (leader, cell) in tests}
    beaten = {cell for cell, test in against.items() if test.significant and test.effect > 0}
    for cell in order:
        unbeaten = "not clearly worse" if cell in against and against[cell].enough_runs else TOO_FEW
        rows[cell]["verdict"] = "leads" if rows[cell]["rank"] == 1 else "worse" if cell in beaten else unbeaten
    verdict = _verdict(rows[leader], [rows[cell] for cell in others], beaten, measure)
    if better := [rows[cell] for cell, test in against.items() if test.significant and test.effect < 0]:
        verdict += f" Run for run, it is significantly worse than {names(better)}."
    return verdict


def _standing(costs: Sequence[float]) -> tuple[float, ...]:
    """The share of infinitely bad runs comes first, then that of infinitely good ones, then the mean of the others."""
    finite = [cost for cost in costs if math.isfinite(cost)]
    return costs.count(math.inf) / len(costs), -costs.count(-math.inf) / len(costs), mean_of(finite or [0])


def _comparison(first: Json, second: Json, test: Difference, measure: Measure) -> Json:
    better, worse = (row["label"] for row in ((first, second) if test.effect >= 0 else (second, first)))
    if test.significant:
        words = f"'{better}' beats '{worse}' on {measure.label}, with a {test.size} effect"
    elif not test.enough_runs:
        words = f"Too few runs to tell '{better}' from '{worse}' on {measure.label}"
    else:
        words = f"No clear difference in {measure.label} between '{better}' and '{worse}'"
    return {
        "a": first["cell"],
        "b": second["cell"],
        "p": test.p,
        "p_holm": test.p_holm,
        "pairs": test.pairs,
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
