"""A validated sweep: its cells, its seeds and the spec of every member."""

import json
import secrets
from collections.abc import Iterable, Iterator, Mapping, MappingView, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any, cast

from elude.core.contracts import Json
from elude.core.errors import Fault, SpecError
from elude.core.validation import validate
from elude.spec.labels import Scalar, sort_key
from elude.spec.model import Labels, Outline, Seed, Spec
from elude.spec.sameness import fingerprint, without_dust
from elude.spec.sweeps.cells import Cell, CellReader, as_json, stored_members
from elude.spec.sweeps.changes import Change, changed
from elude.spec.sweeps.expansion import Point, expand
from elude.spec.sweeps.settings import MAX_RUNS, Distribution, SweepSettings


class SweepOutline(Labels):
    seed: Seed | None = None
    sweep: SweepSettings


@dataclass(frozen=True)
class Sweep:
    labels: Labels
    seeds: Sequence[int]
    cells: Sequence[Cell]
    written: Json
    """The spec as it was given, with its seed."""

    @classmethod
    def parse(cls, given: Mapping[str, Any], drawn: int | None = None) -> "Sweep":
        """Validates every member, raising `SpecError` for the first cell that is at fault or repeats another."""
        data = _as_plain(given)
        planner = _Planner(data | {"sweep": without_dust(data.get("sweep"))}, drawn)
        cells = planner.distinct()
        planner.check_random_axes(cells)
        return planner.sweep([cell for _, cell in cells])

    @classmethod
    def stored(cls, given: Mapping[str, Any], shown: Sequence[tuple[str, Mapping[str, Scalar]]]) -> "Sweep":
        """With the label and settings that each cell had, whichever version made them. Its cells may be equal."""
        planner = _Planner(_as_plain(given))
        cells = [cell for _, cell in planner.cells()]
        if len(cells) > len(shown):
            cells = [cell for _, cell in planner.distinct()]
        if len(cells) != len(shown):
            raise SpecError.at("sweep", f"it makes {len(cells):,} cells, but {len(shown):,} were stored")
        pairs = zip(cells, shown, strict=True)
        return planner.sweep([replace(cell, label=label, settings=settings) for cell, (label, settings) in pairs])

    @property
    def name(self) -> str:
        return self.labels.name or f"sweep on {self.cells[0].stored(0)['problem']['kind']}"

    @property
    def size(self) -> int:
        return len(self.cells) * len(self.seeds)

    @cached_property
    def specimens(self) -> list[Spec]:
        """A member for each combination of kinds."""
        stored = (cell.stored(self.seeds[0]) for cell in self.cells)
        by_kinds = {tuple(Spec.stored(data).kinds.values()): data for data in stored}
        return list(map(Spec.parse, by_kinds.values()))

    @property
    def is_ours(self) -> bool:
        return all(spec.is_ours for spec in self.specimens)

    def places(self) -> Iterator[tuple[int, int]]:
        """Each member's (cell, seed), in the order of `stored_members`."""
        return ((cell, seed) for seed in self.seeds for cell in range(len(self.cells)))

    def member(self, cell: int, seed: int) -> Spec:
        return Spec.parse(self.cells[cell].stored(seed))

    def stored_members(self) -> Iterator[tuple[int, Json, int]]:
        return stored_members(self.cells, self.seeds)

    def to_dict(self) -> Json:
        """Plain data that `parse` reads back as the same sweep."""
        return self.written


class _Planner:
    def __init__(self, data: Json, drawn: int | None = None) -> None:
        own = {key: value for key, value in data.items() if key in SweepOutline.model_fields}
        outline = validate(SweepOutline, own | {"sweep": {} if data.get("sweep") is None else data["sweep"]})
        self.labels, self.settings = outline.labels_alone(), outline.sweep
        drawn = secrets.randbelow(2**31) if drawn is None else drawn
        self.seeds = outline.sweep.listed(drawn if outline.seed is None else outline.seed)
        self.seed = self.seeds[0] if outline.seed is None else outline.seed
        self.base = {key: value for key, value in data.items() if key != "sweep"} | {"seed": self.seed}
        as_json(data)  # refuses what cannot be stored

    def sweep(self, cells: Sequence[Cell]) -> Sweep:
        block = self.settings.model_dump(mode="json", exclude_defaults=True)
        return Sweep(self.labels, self.seeds, list(cells), self.base | {"sweep": block})

    def cells(self) -> Iterator[tuple[Point, Cell]]:
        reader = CellReader(self.seeds)
        for point in expand(self.settings, self.seed):
            try:
                yield point, reader.read(changed(self.base, point.changes), point.label, point.settings)
            except SpecError as error:
                raise SpecError(*(_located(fault, point) for fault in error.faults)) from None

    def distinct(self) -> list[tuple[Point, Cell]]:
        """A random search may draw the same run twice, and one cell of it is enough. To list it twice is a mistake."""
        found: dict[object, tuple[Point, Cell]] = {}
        for point, cell in self.cells():
            first, _ = found.setdefault(cell.effect, (point, cell))
            if first is not point and (source := point.listed_apart_from(first)):
                cause = "what sets them apart has no effect: it means the same, or another setting overrides it"
                twins = f"the cells '{first.label}' and '{point.label}' are the same run"
                raise SpecError.at(source, f"{twins}, as {cause}; remove the duplicate, or what overrides it")
        return list(found.values())

    def check_random_axes(self, cells: Sequence[tuple[Point, Cell]]) -> None:
        """Other axes keep a random search's cells apart, so each axis has to be moved alone to see its effect."""
        search, reader = self.settings.random, CellReader(self.seeds[:1], copies=0)

        def moves(point: Point, cell: Cell, other: Change) -> bool:
            changes = [other if change.source == other.source else change for change in point.changes]
            try:
                return reader.read(changed(self.base, changes), "", {}).effect != cell.effect
            except SpecError:
                return True

        for path, axis in search.axes.items() if search else ():
            source = f"sweep.random.axes.{path}"
            values = {fingerprint(value): value for value in axis.choices or (axis.at(0), axis.at(0.999))}
            others = [Change(path, value, source) for value in values.values()]
            tries = (moves(*pair, other) for pair in cells for other in others)
            if len(values) > 1 and not any(islice(tries, MAX_RUNS)):
                cause = "its values mean the same, or another setting overrides it"
                raise SpecError.at(source, f"this axis has no effect: {cause}; remove it, or what overrides it")


def _as_plain(given: Mapping[str, Any]) -> Json:
    return json.loads(json.dumps(dict(given), default=plain))


def parse(data: Mapping[str, Any], drawn: int | None = None) -> Spec | Sweep:
    """`drawn` takes the place of a random seed, if it needs one."""
    if "sweep" in data:
        return Sweep.parse(data, drawn)
    return Spec.parse({**data, "seed": drawn} if data.get("seed") is None else data)


def plain(value: Any) -> Any:
    """Python users list values with `range`, NumPy, sets and generators."""
    if isinstance(value, range | Iterator | MappingView):
        return list(islice(cast("Iterable[Any]", value), MAX_RUNS + 1))
    if isinstance(value, set | frozenset):
        return sorted(value, key=sort_key)  # a set's own order differs between processes
    return value.tolist() if hasattr(value, "tolist") else dict(value) if isinstance(value, Mapping) else str(value)


def _located(fault: Fault, point: Point) -> Fault:
    """The fault at the axis that caused it, or else with the cell in which it arose."""
    if fault.field.partition(".")[0] == "sweep" or not point.changes:
        return fault
    causes = [change for change in point.changes if fault.field and change.touches(fault.field)]
    if causes and "." not in fault.field and fault.field not in Outline.model_fields and "?" not in fault.message:
        fix = f"start the path with its block, as in learner.{causes[0].path} or problem.{causes[0].path}"
        return Fault(causes[0].source, f"unknown setting; {fix}")
    for change in causes:
        if form := _form_wanted(change, fault):
            return Fault(change.source, form)
    if len(causes) == 1 and fault.field.count(".") >= causes[0].path.count("."):
        within = fault.field.split(".")[causes[0].path.count(".") + 1 :]
        return Fault(".".join([causes[0].source, *within]), f"{fault.message} (in the cell '{point.label}')")
    if causes and fault.message.startswith("unknown setting"):
        return Fault(causes[-1].source, f"{fault.field}: {fault.message}")
    return Fault(fault.field, f"{fault.message} (in the cell '{point.label}')")


def _form_wanted(change: Change, fault: Fault) -> str | None:
    """The fix, if the fault is an axis written in the wrong form."""
    if change.source.startswith("sweep.grid") and change.path[len(fault.field) + 1 :] in Distribution.model_fields:
        return "a grid lists its values, as in [10, 20, 40]; ranges go under random.axes"
    drawn = change.source.startswith("sweep.random") and isinstance(change.value, float)
    if drawn and fault.message.startswith("should be a whole number"):
        return "this setting is a whole number; draw it with integers or log_integers"
    return None


PRECEDENCE = ("running", "queued", "paused", "failed", "cancelled")


def status_of(counts: Mapping[str, int]) -> str:
    """`finished` only if every member is. A sweep between two members is still running."""
    status = next((status for status in PRECEDENCE if counts.get(status)), "finished")
    return "running" if status == "queued" and (counts.get("finished") or counts.get("failed")) else status
