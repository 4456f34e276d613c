"""Which of a cell's settings make its instance, and which its learner."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from elude.core.contracts import Json
from elude.spec.labels import Scalar, as_text, differing_settings, short_names
from elude.spec.model import Spec
from elude.spec.sweeps.changes import overlap
from elude.spec.sweeps.settings import VARIANT

DEFAULT = ("problem",)
IMPORTED = "imported"
"""The kind of problem and of learner in the spec of another tool's run."""
PLAIN = {"learner", "problem", "instance", VARIANT}
"""Settings whose value is a name already."""

Settings = Mapping[str, Scalar]


class Place(NamedTuple):
    instance: str
    learner: str


def stated_by(spec: Spec) -> Place | None:
    """Another tool's run has `problem: {kind: imported, instance: ...}` and `learner: {kind: imported, name: ...}`."""
    if spec.kind("problem") != IMPORTED:
        return None
    stored = spec.to_dict()
    return Place(str(stored["problem"].get("instance", "")), str(stored["learner"].get("name", spec.kind("learner"))))


def places(settings: Sequence[Settings], paths: Sequence[str], unnamed: Place, keep_apart: bool = False) -> list[Place]:
    """For cells with these settings, of which those at `paths` make an instance. `unnamed` names what does not vary.

    With one learner there is nothing to compare but problems, so they are one instance, unless `keep_apart`.
    """
    names = short_names(dict.fromkeys(path for each in settings for path in each))
    varied = {path for path in names if len({as_text(each.get(path)) for each in settings}) > 1}
    own = {path for path in varied if any(overlap(path, given) for given in paths)}
    if own == varied and not keep_apart:
        own = set()

    def label(cell: Settings, wanted: set[str]) -> str:
        shown = ((names[path], as_text(value)) for path, value in cell.items() if path in wanted)
        return ", ".join(text if name in PLAIN else f"{name}={text}" for name, text in shown)

    rest = varied - own
    return [Place(label(cell, own) or unnamed.instance, label(cell, rest) or unnamed.learner) for cell in settings]


def places_in_sweep(
    written: Json, settings: Sequence[Settings], spec_of: Callable[[int], Json], keep_apart: bool = False
) -> list[Place]:
    """`written` is the sweep's spec, and `spec_of` gives the stored spec of a cell's member."""
    paths = written["sweep"].get("instance")
    paths = list(DEFAULT if paths is None else paths)
    if VARIANT in settings[0] and VARIANT not in paths:
        firsts: dict[Any, int] = {}
        for cell, each in enumerate(settings):
            firsts.setdefault(each[VARIANT], cell)
        changed = dict(zip(firsts, differing_settings(list(map(spec_of, firsts.values()))), strict=True))
        sides = {any(overlap(path, given) for given in paths) for each in changed.values() for path in each}
        if sides == {True}:
            paths.append(VARIANT)
        elif len(sides) > 1:  # a variant's name stands for both at once, so its settings have to name each
            settings = [changed[each[VARIANT]] | {k: v for k, v in each.items() if k != VARIANT} for each in settings]
    first = spec_of(0)
    return places(settings, paths, Place(kind_of([first], "problem", settings), first["learner"]["kind"]), keep_apart)


def kind_of(specs: Sequence[Json], role: str, settings: Sequence[Settings] = ()) -> str:
    """The one kind that they have in this role, if it is one."""
    kinds = {spec[role]["kind"] for spec in specs}
    varies = any(path in each for each in settings for path in (role, f"{role}.kind"))
    return str(kinds.pop()) if len(kinds) == 1 and not varies else f"all {role}s"


def means(stated: str, label: str, problem: Json) -> bool:
    """Whether an instance, as another tool states it, is the one that has this label and this stored problem."""
    wanted = spelling(stated)
    parts = [part.partition("=") for part in wanted.split(",")]
    values = ",".join(spelling(part).rpartition("=")[2] for part in label.split(","))
    if wanted in {"", spelling(label), values, *(spelling(str(problem.get(key))) for key in ("kind", "instance"))}:
        return True
    return all(spelling(as_text(problem.get(name.removeprefix("problem."), ...))) == value for name, _, value in parts)


def spelling(label: str) -> str:
    """The same for labels that differ only by letter case, spaces, or the .0 of a whole number."""
    return re.sub(r"(?<=\d)\.0+(?=,|$)", "", "".join(label.casefold().split()))
