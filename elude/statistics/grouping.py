"""Any set of runs as groups that differ only by seed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from elude.core.contracts import Json
from elude.spec.description import Run
from elude.spec.labels import differing_settings, label_of, short_names, sort_key
from elude.spec.model import ROLES
from elude.spec.sameness import fingerprint, in_effect
from elude.statistics import instances
from elude.statistics.instances import Place
from elude.statistics.measures import UNMEASURED, Measures
from elude.statistics.table import Group, Member

PRECEDENCE = {"finished": 0, "failed": 2, "cancelled": 3}
"""Among runs of one seed. One that may yet finish has 1, so a run that is tried again no longer counts as failed."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Grouped(Member):
    index: int
    """Its place among the runs that were grouped."""


def group_runs(runs: Iterable[Run], instance: Sequence[str] = instances.DEFAULT) -> list[Group]:
    """Groups runs of one identity, in the order of the settings in which they differ, and then those of other tools.

    The settings at the paths `instance` make an instance. A second run of the same identity and seed is the same
    result again, so it is listed but not counted.
    """
    alike: dict[tuple[bytes, ...], dict[int, Run]] = {}
    blocks: dict[bytes, Json] = {}  # the first spelling of each problem and each learner
    for index, run in enumerate(runs := list(runs)):
        if instances.stated_by(run.spec):
            continue
        identity = run.identity
        key = tuple(_key(run, role, identity[role]) for role in ROLES)
        alike.setdefault(key, {})[index] = run
        for role, part in zip(ROLES, key, strict=True):
            blocks.setdefault(part, identity[role])

    specs = [{role: blocks[part] for role, part in zip(ROLES, key, strict=True)} for key in alike]
    settings = differing_settings(specs)
    axes = list(dict.fromkeys(path for each in settings for path in each))
    names, unnamed = short_names(axes), Place(*(instances.kind_of(specs, role) for role in ROLES))
    places = instances.places(settings, instance, unnamed, keep_apart=sum(map(len, alike.values())) < len(runs))
    groups = [
        Group(label_of(own, names) or same[min(same)].spec.name, own, _members(same), *place)
        for own, same, place in zip(settings, alike.values(), places, strict=True)
    ]
    problems = {place.instance: spec["problem"] for place, spec in zip(places, specs, strict=True)}
    groups.sort(key=lambda group: [sort_key(group.settings.get(axis)) for axis in axes])
    return with_imported(groups, problems, runs)


def with_imported(ours: list[Group], problems: dict[str, Json], runs: Sequence[Run]) -> list[Group]:
    """With groups of those `runs` that are other tools'. `problems` has a stored problem for each of our instances."""
    stated: dict[Place, dict[int, Run]] = {}
    labels: dict[str, str] = {}
    for index, run in enumerate(runs):
        if place := instances.stated_by(run.spec):
            if (spelt := instances.spelling(place.instance)) not in labels:
                meant = [label for label, problem in problems.items() if instances.means(spelt, label, problem)]
                labels[spelt] = meant[0] if len(meant) == 1 else place.instance
            stated.setdefault(Place(labels[spelt], place.learner), {})[index] = run
    return ours + [_joined(place, same, ours) for place, same in stated.items()]


def _key(run: Run, role: str, block: Json) -> bytes:
    """One half of its identity, with each setting as it takes effect if its kinds are here to say so."""
    if run.spec.usable:
        settings = run.spec.problem.settings if role == "problem" else run.spec.learner_settings
        block = in_effect(settings, block) | {key: value for key, value in block.items() if key.startswith("kind")}
    return fingerprint({role: block})


def _joined(place: Place, runs: dict[int, Run], ours: Sequence[Group]) -> Group:
    """Another tool's runs. On an instance of ours, they take its scale and its measures' senses."""
    instance = place.instance
    beside = [member.measures for group in ours if group.instance == instance for member in group.members]
    lists = {id(member.measures.kinds): member.measures.kinds for group in ours for member in group.members}
    senses = {kind.name: kind for kinds in lists.values() for kind in kinds}
    scale = next((measures.scale for measures in beside if measures.kinds), None)
    members = []
    for member in _members(runs):
        own = [replace(senses.get(each.name, each), value=each.value) for each in member.measures]
        members.append(replace(member, measures=Measures(own, scale or member.measures.scale)))
    learner = place.learner + " (imported)" * any(group.learner == place.learner for group in ours)
    return Group(" on ".join(filter(None, [learner, instance])), {}, members, instance, learner)


def _members(runs: dict[int, Run]) -> list[Member]:
    """Of the runs with one seed, only one counts."""
    counted: dict[int, int] = {}
    for index in sorted(runs, key=lambda at: PRECEDENCE.get(runs[at].status, 1)):
        counted.setdefault(runs[index].spec.seed, index)
    members: list[Member] = []
    for index, run in runs.items():
        status = run.status if counted[run.spec.seed] == index else "duplicate"
        measures = Measures.of(run) if status == "finished" else UNMEASURED
        members.append(Grouped(str(run.id), status, measures, run.spec.seed, index=index))
    return members
