"""A row of estimates for each group of runs, ranked and compared."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from elude.core.charts import Measure
from elude.core.contracts import Json
from elude.core.errors import InputError, suggest
from elude.spec.labels import Scalar
from elude.statistics.differences import Sample
from elude.statistics.estimates import estimate
from elude.statistics.measures import UNMEASURED, Measures
from elude.statistics.ranking import rank
from elude.statistics.words import listed, names

UNFINISHED = {"queued", "running", "paused"}


@dataclass(frozen=True, slots=True)
class Member:
    id: str
    status: str
    measures: Measures = UNMEASURED
    seed: int | None = None


@dataclass(frozen=True, slots=True)
class Group:
    """Runs that differ only by seed."""

    label: str
    settings: Mapping[str, Scalar]
    """What sets it apart from the other groups."""
    members: list[Member] = field(default_factory=list)
    instance: str = ""
    learner: str = ""
    """Groups are compared within an instance. Those of one learner, by default its label, are joined over them."""

    def samples(self) -> dict[str, list[float]]:
        """Each measure's values, with NaN for a run that gave no valid one or failed, lest the survivors win.

        Other unfinished runs are left out: part of a run is no sample of the whole.
        """
        samples = defaultdict(list)
        for member in self.members:
            if member.status == "finished":
                for kind, value in zip(member.measures.kinds, member.measures.values, strict=True):
                    samples[kind.name].append(value)
        failures = [math.nan for member in self.members if member.status == "failed"]
        return {name: values + failures for name, values in samples.items()}

    def costs(self, measure: Measure) -> Sample:
        """The same runs' values of one measure, turned so that lower is better, and with infinity for NaN."""
        sign, found, kinds, place = 1 if measure.better == "lower" else -1, [], None, None
        for member in self.members:
            if member.measures.kinds is not kinds:
                kinds = member.measures.kinds
                place = next((at for at, kind in enumerate(kinds) if kind.name == measure.name), None)
            if member.status == "failed":
                found.append((member.seed, math.inf))
            elif member.status == "finished" and place is not None:
                value = member.measures.values[place]
                found.append((member.seed, math.inf if math.isnan(value) else sign * value))
        by_seed = {seed: cost for seed, cost in found if seed is not None}
        return by_seed if len(by_seed) == len(found) else [cost for _, cost in found]


def analyse(groups: Sequence[Group], measure: str | None = None) -> Json:
    """The table, and the comparison of its rows by `measure`: by default the first that has a valid value."""
    samples = [group.samples() for group in groups]
    valid = {name for sample in samples for name, values in sample.items() if not all(map(math.isnan, values))}
    lists = {id(member.measures.kinds): member.measures.kinds for group in groups for member in group.members}
    known = {kind.name: kind for kinds in lists.values() for kind in kinds if kind.name in valid}
    if known and measure and measure not in known:
        raise InputError(f"these runs have no measure '{measure[:100]}'; {suggest(measure, known)}")

    rows = [_row(cell, group, samples[cell], known) for cell, group in enumerate(groups)]
    chosen = (measure or next(iter(known))) if known else None
    ranking: Json = {"comparisons": [], "overall": None}
    verdict = ["No run has finished with a valid result."]
    if chosen:
        costs = {cell: group.costs(known[chosen]) for cell, group in enumerate(groups) if chosen in samples[cell]}
        ranking = rank(rows, costs, known[chosen])
        verdict = [ranking["verdict"], *_runs_without_a_value(rows, known[chosen])]
    statuses = Counter(member.status for group in groups for member in group.members)
    if others := [f"{count:,} {status}" for status, count in statuses.items() if status != "finished"]:
        verdict.append(f"Runs finished: {statuses['finished']:,} of {statuses.total():,} ({', '.join(others)}).")
    due = ((group, sum(member.status in UNFINISHED for member in group.members)) for group in groups)
    if len(groups) > 1 and (missing := [f"{count:,} of '{group.label}'" for group, count in due if count]):
        verdict.append(f"Still missing: {listed(missing)}.")
    return {
        "measures": [{"name": each.name, "label": each.label, "better": each.better} for each in known.values()],
        "measure": chosen,
        "axes": list(dict.fromkeys(axis for group in groups for axis in group.settings)),
        "table": rows,
        "comparisons": ranking["comparisons"],
        "overall": ranking["overall"],
        "verdict": " ".join(verdict),
    }


def _runs_without_a_value(rows: Sequence[Json], measure: Measure) -> Iterator[str]:
    found = [(row, row["measures"].get(measure.name, {"n": 0, "invalid": 0})) for row in rows]
    if invalid := [
        f"{each['invalid']:,} of {each['n']:,} in '{row['label']}'" for row, each in found if each["invalid"]
    ]:
        yield f"Runs that failed or gave no valid {measure.label} count as the worst: {listed(invalid)}."
    if unranked := [row for row, each in found if not each["n"]]:
        yield f"No finished run measures {measure.label} in {names(unranked)}."
    if unmeasured := sum(row["n"] + row["failed"] - each["n"] for row, each in found if each["n"]):
        yield f"Finished runs that do not measure it are left out: {unmeasured:,}."


def _row(cell: int, group: Group, samples: Mapping[str, Sequence[float]], known: Mapping[str, Measure]) -> Json:
    statuses = [member.status for member in group.members]
    worst = {name: math.inf if known[name].better == "lower" else -math.inf for name in samples if name in known}
    return {
        "cell": cell,
        "label": group.label,
        "instance": group.instance,
        "learner": group.learner or group.label,
        "settings": dict(group.settings),
        "scale": " or ".join(sorted({member.measures.scale for member in group.members if member.measures.kinds})),
        "runs": len(statuses),
        "n": statuses.count("finished"),
        "failed": statuses.count("failed"),
        "rank": None,
        "verdict": "",
        "measures": {name: estimate(samples[name], worst[name]) for name in worst},
    }


def scales_of(table: Sequence[Json]) -> set[str]:
    return {row["scale"] for row in table if row.get("scale")}


def instances_of(table: Sequence[Json]) -> dict[str, list[Json]]:
    """Each instance's rows."""
    found: dict[str, list[Json]] = {}
    for row in table:
        found.setdefault(row["instance"], []).append(row)
    return found


def as_columns(table: Sequence[Json]) -> dict[str, list[Any]]:
    """The table flattened: a column for each axis, and for each measure `regret_mean`, `regret_low` and so on."""
    rows = [
        {key: row[key] for key in ("cell", "label")}
        | row["settings"]
        | {key: row[key] for key in ("runs", "n", "failed", "rank", "verdict")}
        | {f"{name}_{key}": number for name, found in row["measures"].items() for key, number in found.items()}
        | {"scale": row.get("scale"), "instance": row["instance"], "method": row["learner"]}
        for row in table
    ]
    axes = [axis for row in table for axis in row["settings"]]
    columns = dict.fromkeys(["cell", "label", *axes, *(name for row in rows for name in row)])
    return {name: [row.get(name) for row in rows] for name in columns}
