"""Learners over all instances, after Demšar (JMLR 7, 2006): average ranks, Friedman's test and Nemenyi's."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache

import numpy as np
import scipy

from elude.core.contracts import Floats, Json
from elude.statistics.differences import ALPHA
from elude.statistics.words import counted, listed

OUTCOMES = ("wins", "ties", "losses")


def overall(table: Sequence[Json], comparisons: Sequence[Json]) -> Json | None:
    """None unless several learners have a rank on each of several instances."""
    ranked: dict[str, dict[str, Json]] = {row["instance"]: {} for row in table}
    for row in table:
        if row["rank"]:
            ranked[row["instance"]][row["learner"]] = row
    learners = list(dict.fromkeys(row["learner"] for row in table if row["rank"]))
    whole = {
        instance: rows
        for instance, rows in ranked.items()
        if len(rows) == len(learners) and len({row["scale"] for row in rows.values()}) == 1
    }
    if len(learners) < 2 or len(whole) < 2:
        return None
    ranks = scipy.stats.rankdata([[rows[name]["rank"] for name in learners] for rows in whole.values()], axis=1)
    average, (statistic, p) = ranks.mean(axis=0).tolist(), friedman(ranks)
    order = sorted(range(len(learners)), key=average.__getitem__)
    difference = critical_difference(len(learners), len(whole))
    groups = _groups([average[at] for at in order], difference if p < ALPHA else math.inf)
    records = _records(table, comparisons)
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    for (name, _), record in records.items():
        totals[name] += record
    names = [learners[at] for at in order]
    place = {name: at for at, name in enumerate(names)}
    pairs = sorted((place[a], place[b]) for a, b in records if place[a] < place[b])
    return {
        "instances": list(whole),
        "left_out": [instance for instance in ranked if instance not in whole],
        "learners": [{"learner": learners[at], "rank": average[at]} | _listed(totals[learners[at]]) for at in order],
        "pairs": [{"a": names[a], "b": names[b]} | _listed(records[names[a], names[b]]) for a, b in pairs],
        "statistic": statistic,
        "p": p,
        "critical_difference": difference,
        "groups": groups,
    }


def friedman(ranks: Floats) -> tuple[float, float]:
    """The statistic, corrected for ties, and its p value. For two learners that is the exact sign test's."""
    if (ranks == ranks[:, :1]).all():
        return 0, 1
    if ranks.shape[1] > 2:
        statistic, p = scipy.stats.friedmanchisquare(*ranks.T)
        return float(statistic), float(p)
    wins, losses = (int(np.count_nonzero(column == 1)) for column in ranks.T)
    return (wins - losses) ** 2 / (wins + losses), float(scipy.stats.binomtest(wins, wins + losses).pvalue)


def critical_difference(learners: int, instances: int) -> float:
    """By how much two average ranks must differ in Nemenyi's test."""
    return _critical_range(learners) * math.sqrt(learners * (learners + 1) / (12 * instances))


@cache
def _critical_range(learners: int) -> float:
    return float(scipy.stats.studentized_range.isf(ALPHA, learners, math.inf))


def _groups(average: Sequence[float], difference: float) -> list[list[int]]:
    """The first and the last of each longest row of ascending ranks in which no two differ."""
    lasts = (np.searchsorted(average, np.array(average) + difference) - 1).tolist()
    return [[first, last] for first, last in enumerate(lasts) if last > max(first, lasts[first - 1] if first else 0)]


def _records(table: Sequence[Json], comparisons: Sequence[Json]) -> dict[tuple[str, str], Counter[str]]:
    """How one learner fared against another. A tie is a test that found no difference."""
    records: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for each in comparisons:
        a, b = (table[each[side]]["learner"] for side in "ab")
        outcome = 1 if not each["significant"] else 0 if each["effect"] > 0 else 2
        records[a, b][OUTCOMES[outcome]] += 1
        records[b, a][OUTCOMES[2 - outcome]] += 1
    return records


def _listed(record: Counter[str]) -> Json:
    return {outcome: record[outcome] for outcome in OUTCOMES}


def in_words(found: Json) -> str:
    learners, count = found["learners"], len(found["instances"])
    leader, best = learners[0], [f"'{each['learner']}'" for each in learners if each["rank"] == learners[0]["rank"]]
    if len(best) > 1:
        words = [f"Over {count:,} instances, {listed(best)} share the best average rank ({leader['rank']:.2f})."]
    else:
        record = [counted(leader["wins"], "win"), counted(leader["ties"], "tie"), counted(leader["losses"], "loss")]
        words = [f"Over {count:,} instances, {best[0]} has the best average rank ({leader['rank']:.2f}),"]
        words.append(f"with {listed(record)} against the others.")
    test = f"{'Friedman' if len(learners) > 2 else 'sign test'} p = {found['p']:.2g}"
    joined = next((last for first, last in found["groups"] if first == 0), 0)
    if behind := [f"'{each['learner']}'" for each in learners[joined + 1 :]]:
        critical = f"Nemenyi's critical difference {found['critical_difference']:.2f}"
        words.append(f"Significantly behind in rank: {listed(behind)} ({test}, {critical}).")
    else:
        words.append(f"These instances do not tell any two average ranks apart ({test}).")
    if left_out := [f"'{name}'" for name in found["left_out"]]:
        words.append(f"The ranks leave out {listed(left_out)}, where not every learner has a comparable result.")
    return " ".join(words)
