"""What a sweep gives back."""

import io
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, overload

from elude.core.contracts import Json
from elude.core.errors import InputError
from elude.figures.ranking_report import sweep_report
from elude.results.reading import Bundle, SavedRun
from elude.results.run import Result
from elude.results.study import StudyResult, shown_of
from elude.spec.description import Description
from elude.spec.model import Labels
from elude.spec.sweeps.cells import Cell, as_json
from elude.spec.sweeps.plan import Sweep, status_of
from elude.statistics.instances import places_in_sweep
from elude.statistics.measures import Measures
from elude.statistics.table import UNFINISHED, Group, Member


@dataclass(frozen=True, slots=True, kw_only=True)
class Outcome(Member):
    """What stays in memory of a member."""

    cell: int
    seed: int
    digest: str | None = None
    error: str | None = None
    saved_as: str = ""
    """Its name in the sweep's bundle, which holds the rest."""

    @classmethod
    def of(cls, run: Result | SavedRun, cell: int, saved_as: str = "") -> Self:
        seed = run.spec.seed
        name = run.id or local_id(cell, seed)
        if run.status != "finished":
            return cls(name, run.status, cell=cell, seed=seed, error=run.error, saved_as=saved_as)
        return cls(name, run.status, Measures.of(run), cell=cell, seed=seed, digest=run.digest, saved_as=saved_as)

    @classmethod
    def failed(cls, cell: int, seed: int, error: str) -> Self:
        return cls(local_id(cell, seed), "failed", cell=cell, seed=seed, error=error)


def local_id(cell: int, seed: int) -> str:
    return f"cell-{cell}-seed-{seed}"


@dataclass(frozen=True)
class Runs(Sequence[Result]):
    """Finished members. Each is read from the bundle when it is asked for, so a sweep of any size fits in memory."""

    owner: "SweepResult"
    outcomes: Sequence[Outcome]

    def __len__(self) -> int:
        return len(self.outcomes)

    @overload
    def __getitem__(self, index: int) -> Result: ...
    @overload
    def __getitem__(self, index: slice) -> "Runs": ...
    def __getitem__(self, index: int | slice) -> "Result | Runs":
        if isinstance(index, slice):
            return Runs(self.owner, self.outcomes[index])
        return self.owner.result_of(self.outcomes[index])

    def __repr__(self) -> str:
        return f"<{len(self):,} runs>"


@dataclass(repr=False, eq=False)
class SweepResult(StudyResult):
    spec: Sweep
    members: Sequence[Outcome]
    """Every member's cell, seed, status, measures, digest and error."""
    bundle: Bundle
    """Holds the rest of each."""

    @classmethod
    def of(cls, bundle: Bundle) -> Self:
        """From a bundle's manifest and its members' own specs, which needs none of their kinds."""
        if not (facts := bundle.manifest.sweep):
            raise InputError("this bundle holds runs, and no sweep")
        count, members, lengths, specs = len(facts.cells), [], [], []
        for place, run in enumerate(bundle.members()):
            members.append(Outcome.of(run, place % count, run.name))
            lengths.append(run.facts.iterations)
            if place < count:
                specs.append(as_json(run.facts.spec))
        cells = [
            Cell(cell.label, cell.settings, cell.name, lengths[number::count], specs[number], learner=b"{}")
            for number, cell in enumerate(facts.cells)
        ]
        labels = Labels(**{name: facts.spec[name] for name in Labels.model_fields if name in facts.spec})
        return cls(Sweep(labels, [member.seed for member in members[::count]], cells, facts.spec), members, bundle)

    @property
    def status(self) -> str:
        return status_of(Counter(member.status for member in self.members))

    @property
    def runs(self) -> Runs:
        return Runs(self, [member for member in self.members if member.status == "finished"])

    def runs_of(self, cell: int | str) -> Runs:
        """The finished runs of the cell with this number or label, in the order of the seeds."""
        members = self.members[self.number(cell) :: len(self.spec.cells)]
        return Runs(self, [member for member in members if member.status == "finished"])

    def result_of(self, member: Outcome) -> Result:
        return self._saved(member).result()

    @cached_property
    def groups(self) -> list[Group]:
        cells = self.spec.cells
        places = places_in_sweep(self.spec.written, [cell.settings for cell in cells], lambda at: cells[at].stored(0))
        return [
            Group(cell.label, cell.settings, [*self.members[number :: len(cells)]], *place)
            for number, (cell, place) in enumerate(zip(cells, places, strict=True))
        ]

    def to_dict(self) -> Json:
        """The sweep as the REST API describes it."""
        shown = ("id", "cell", "seed", "status", "digest", "error")
        return {
            "id": None,
            "name": self.spec.name,
            "status": self.status,
            "spec": self.spec.to_dict(),
            "seeds": list(self.spec.seeds),
            "counts": dict(Counter(member.status for member in self.members)),
            "progress": sum(member.status not in UNFINISHED for member in self.members) / len(self.members),
            "seconds_left": None,
            "waiting": None,
            "runs": [member.id for member in self.members],
            "members": [{key: getattr(member, key) for key in shown} for member in self.members],
        } | self.analysis()

    def encoded(self, form: str, table: str | None = None, **choices: Any) -> Iterable[bytes]:
        if form == "html":
            return [sweep_report(self.spec.name, self.spec.to_dict(), self, shown_of(**choices)).html().encode()]
        return self.bundle.packed() if form == "bundle" else super().encoded(form, table, **choices)

    def _saved(self, member: Outcome) -> SavedRun:
        if (run := self.bundle.run(member.saved_as)).digest != member.digest and member.digest:
            raise InputError(f"{member.id} has since been deleted or computed afresh; load the sweep again")
        return run

    def examples(self, cell: int) -> Iterable[Description]:
        return super().examples(cell) or [self.bundle.run(self.members[cell].saved_as).description]

    def records(self, cell: int) -> Iterator[SavedRun]:
        return map(self._saved, self.runs_of(cell).outcomes)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy holds the runs themselves, so it outlives their folder."""
        return _unpickled, (b"".join(self.bundle.packed()),)

    def __repr__(self) -> str:
        return f"<SweepResult {self.spec.name!r}: {len(self.spec.cells):,} cells on {len(self.spec.seeds):,} seeds>"


def _unpickled(bundle: bytes) -> SweepResult:
    return SweepResult.of(Bundle(io.BytesIO(bundle)))
