"""Any set of runs as groups that differ only by seed."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from elude.core.contracts import Json
from elude.spec.description import Run
from elude.spec.labels import Scalar, differences, distinct_scalars, label_of, short_names, sort_key
from elude.spec.sameness import fingerprint, in_effect
from elude.statistics.measures import UNMEASURED, Measures
from elude.statistics.table import Group, Member

PRECEDENCE = {"finished": 0, "failed": 2, "cancelled": 3}
"""Among runs of one seed. One that may yet finish has 1, so a run that is tried again no longer counts as failed."""


def group_runs(runs: Iterable[Run]) -> list[Group]:
    """Groups runs of one identity, in the order of the settings in which they differ.

    A second run of the same identity and seed is the same result again, so it is listed but not counted.
    """
    alike: dict[bytes, list[Run]] = {}
    for run in runs:
        alike.setdefault(_key(run), []).append(run)
    settings = differing_settings([same[0].identity for same in alike.values()])
    axes = list(dict.fromkeys(path for each in settings for path in each))
    names = short_names(axes)
    groups = [
        Group(label_of(own, names) or same[0].spec.name, own, _members(same))
        for own, same in zip(settings, alike.values(), strict=True)
    ]
    return sorted(groups, key=lambda group: [sort_key(group.settings.get(axis)) for axis in axes])


def _key(run: Run) -> bytes:
    """Its identity, with each setting as it takes effect if its kinds are here to say so."""
    identity, spec = run.identity, run.spec
    if spec.usable:
        for role, settings in (("problem", spec.problem.settings), ("learner", spec.learner_settings)):
            named = {key: identity[role][key] for key in ("kind", "kind_version")}
            identity[role] = in_effect(settings, identity[role]) | named
    return fingerprint(identity)


def differing_settings(specs: Sequence[Json]) -> list[dict[str, Scalar]]:
    """For each stored spec, by dotted path, its settings that another spec has with another value."""
    found: list[dict[str, Scalar]] = [{} for _ in specs]
    for path, values in _differences(specs) if specs else ():
        for index, shown in zip(values, distinct_scalars(list(values.values())), strict=True):
            found[index][path] = shown
    return found


def _differences(specs: Sequence[Json]) -> Iterator[tuple[str, Mapping[int, Any]]]:
    """Problems of two kinds differ by that alone: settings of one name, such as `phases`, mean other things in each."""
    problems: dict[str, dict[int, Json]] = {}
    for index, spec in enumerate(specs):
        problems.setdefault(spec["problem"]["kind"], {})[index] = spec["problem"]
    yield from differences("problem.kind", {index: spec["problem"]["kind"] for index, spec in enumerate(specs)})
    for of_one_kind in problems.values():
        yield from differences("problem", of_one_kind)
    yield from differences("learner", {index: spec["learner"] for index, spec in enumerate(specs)})


def _members(runs: Sequence[Run]) -> list[Member]:
    """Of the runs with one seed, only one counts."""
    counted: dict[int, int] = {}
    for index in sorted(range(len(runs)), key=lambda at: PRECEDENCE.get(runs[at].status, 1)):
        counted.setdefault(runs[index].spec.seed, index)
    return [
        Member(str(run.id), run.status, Measures.of(run) if run.status == "finished" else UNMEASURED)
        if counted[run.spec.seed] == index
        else Member(str(run.id), "duplicate")
        for index, run in enumerate(runs)
    ]
