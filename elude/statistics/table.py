"""A row of estimates for each group of runs, ranked and compared."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from elude.contracts import Json
from elude.errors import InputError, suggest
from elude.statistics.estimates import estimate
from elude.statistics.labels import Scalar
from elude.statistics.measures import UNMEASURED, Measures
from elude.statistics.ranking import rank, why_unranked


@dataclass(frozen=True, slots=True)
class Member:
    id: str
    status: str
    measures: Measures = UNMEASURED


@dataclass(frozen=True, slots=True)
class Group:
    """Runs that differ only by seed."""

    label: str
    settings: Mapping[str, Scalar]
    """What sets it apart from the other groups."""
    members: list[Member] = field(default_factory=list)

    def samples(self) -> dict[str, list[float]]:
        """Each measure's values. Only finished runs count: part of a run is no sample of the whole."""
        samples = defaultdict(list)
        for member in self.members:
            for kind, value in zip(member.measures.kinds, member.measures.values, strict=True):
                if member.status == "finished" and not math.isnan(value):
                    samples[kind.name].append(value)
        return dict(samples)


def analyse(groups: Sequence[Group], measure: str | None = None) -> Json:
    """The table, and the comparison of its rows by `measure`: by default the first that has a value.

    Results on different scales get their estimates, but no rank, test or verdict.
    """
    samples = [group.samples() for group in groups]
    rows = [_row(cell, group, samples[cell]) for cell, group in enumerate(groups)]
    measured = {name for sample in samples for name in sample}
    lists = {id(member.measures.kinds): member.measures.kinds for group in groups for member in group.members}
    known = {kind.name: kind for kinds in lists.values() for kind in kinds if kind.name in measured}
    if known and measure and measure not in known:
        raise InputError(f"these runs have no measure '{measure[:100]}'; {suggest(measure, known)}")

    chosen = (measure or next(iter(known))) if known else None
    comparisons, verdict = list[Json](), "No run has finished with a result yet."
    scales = dict.fromkeys(each.measures.scale for group in groups for each in group.members if each.measures.kinds)
    if len(scales) > 1:
        verdict = why_unranked(list(scales))
    elif chosen:
        values = {cell: sample[chosen] for cell, sample in enumerate(samples) if chosen in sample}
        comparisons, verdict = rank(rows, values, known[chosen])
        finished, planned = (sum(row[count] for row in rows) for count in ("n", "runs"))
        if finished < planned:
            verdict += f" This rests on {finished:,} finished runs of {planned:,}."
    return {
        "measures": [{"name": each.name, "label": each.label, "better": each.better} for each in known.values()],
        "measure": chosen,
        "axes": list(dict.fromkeys(axis for group in groups for axis in group.settings)),
        "table": rows,
        "comparisons": comparisons,
        "verdict": verdict,
    }


def _row(cell: int, group: Group, samples: Mapping[str, Sequence[float]]) -> Json:
    statuses = [member.status for member in group.members]
    return {
        "cell": cell,
        "label": group.label,
        "settings": dict(group.settings),
        "runs": len(statuses),
        "n": statuses.count("finished"),
        "failed": statuses.count("failed"),
        "rank": None,
        "verdict": "",
        "measures": {name: estimate(values) for name, values in samples.items()},
    }


def as_columns(table: Sequence[Json]) -> dict[str, list[Any]]:
    """The table flattened: a column for each axis, and for each measure `regret_mean`, `regret_low` and so on."""
    rows = [
        {key: row[key] for key in ("cell", "label")}
        | row["settings"]
        | {key: row[key] for key in ("runs", "n", "failed", "rank", "verdict")}
        | {f"{name}_{key}": number for name, found in row["measures"].items() for key, number in found.items()}
        for row in table
    ]
    axes = [axis for row in table for axis in row["settings"]]
    names = dict.fromkeys(["cell", "label", *axes, *(name for row in rows for name in row)])
    return {name: [row.get(name) for row in rows] for name in names}
