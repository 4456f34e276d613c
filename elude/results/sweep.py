"""What a sweep gives back."""

import io
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self, overload

import numpy as np

from elude.core.contracts import Floats, Json
from elude.core.errors import InputError, suggest
from elude.figures import as_plotly
from elude.figures.ranking_report import sweep_report
from elude.figures.sweeps import curves_figure
from elude.results.bundles.container import MissingFile
from elude.results.files.disk import PathName, write_file
from elude.results.files.formats import FORMATS, choose_format
from elude.results.files.tabular import data_extra, encode
from elude.results.reading import Bundle, SavedRun
from elude.results.run import Result
from elude.spec.description import Description
from elude.spec.model import Labels
from elude.spec.sweeps.cells import Cell, as_json
from elude.spec.sweeps.plan import Sweep, status_of
from elude.statistics.curves import POINTS_PER_CURVE, curves, leading_cells
from elude.statistics.instances import places_in_sweep
from elude.statistics.measures import Measures
from elude.statistics.table import Group, Member, analyse, as_columns

Cells = Iterable[int | str] | int | str | None
"""Cells, or one cell, by number or label."""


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
class SweepResult:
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
        members = self.members[self._number(cell) :: len(self.spec.cells)]
        return Runs(self, [member for member in members if member.status == "finished"])

    def result_of(self, member: Outcome) -> Result:
        with self._saved(member) as run:
            return run.result()

    @cached_property
    def groups(self) -> list[Group]:
        cells = self.spec.cells
        places = places_in_sweep(self.spec.written, [cell.settings for cell in cells], lambda at: cells[at].stored(0))
        return [
            Group(cell.label, cell.settings, [*self.members[number :: len(cells)]], *place)
            for number, (cell, place) in enumerate(zip(cells, places, strict=True))
        ]

    def analysis(self, measure: str | None = None) -> Json:
        """`table`, `comparisons` and `verdict`, ranked by `measure` or else the problem's most telling one."""
        return analyse(self.groups, measure) if measure else self._analysis

    @cached_property
    def _analysis(self) -> Json:
        return analyse(self.groups)

    @property
    def table(self) -> list[Json]:
        return list(self._analysis["table"])

    @property
    def comparisons(self) -> list[Json]:
        return list(self._analysis["comparisons"])

    @property
    def verdict(self) -> str:
        return str(self._analysis["verdict"])

    def curves(self, column: str | None = None, cells: Cells = (), max_points: int | None = None) -> Json:
        """A metric's mean and band for each of `cells`: by default all, or the leading ones if there are many."""
        chosen = [cells] if isinstance(cells, str | int | np.integer) else () if cells is None else cells
        numbers = [self._number(cell) for cell in chosen] or leading_cells(self.table)
        examples = [description for cell in numbers for description in self._examples(cell)]
        sources = [(cell, self.spec.cells[cell].label, partial(self._series, cell)) for cell in numbers]
        return curves(examples, sources, column, max_points)

    def plot(self, column: str | None = None, cells: Cells = ()) -> Any:
        """A Plotly figure of `curves`."""
        return as_plotly(curves_figure(self.curves(column, cells, POINTS_PER_CURVE)))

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
            "progress": 1.0,
            "seconds_left": None,
            "waiting": None,
            "runs": [member.id for member in self.members],
            "members": [{key: getattr(member, key) for key in shown} for member in self.members],
        } | self._analysis

    def to_pandas(self) -> Any:
        """The table as a data frame, indexed by cell, with a column for each axis and statistic."""
        return data_extra("pandas").DataFrame(as_columns(self.table)).set_index("cell")

    def export(self, path: PathName) -> Path:
        """Writes a report (.html), a bundle (.zip) or the table (.csv, .parquet)."""
        return write_file(self.encoded(choose_format(path)), path)

    def encoded(self, form: str, table: str | None = None) -> Iterable[bytes]:
        """The file that `export` writes, for a key of `FORMATS`."""
        if form == "html":
            return [sweep_report(self.to_dict(), self.curves(max_points=POINTS_PER_CURVE)).html().encode()]
        if form == "bundle":
            return self.bundle.packed()
        if FORMATS[form] != "metrics" or table not in {None, "table"}:
            raise InputError("here a sweep gives a report, a bundle or its table; export anything else from its runs")
        return encode([as_columns(self.table)], "csv" if form == "csv" else "parquet")

    def _number(self, cell: int | str) -> int:
        labels = [each.label for each in self.spec.cells]
        if cell not in (labels if isinstance(cell, str) else range(len(labels))):
            raise InputError(f"the sweep has no cell {cell!r}; {suggest(cell, labels[:100])}")
        return labels.index(cell) if isinstance(cell, str) else int(cell)

    @contextmanager
    def _saved(self, member: Outcome) -> Iterator[SavedRun]:
        try:
            yield self.bundle.run(member.saved_as)
        except MissingFile as error:
            raise InputError(f"{member.id} is gone, so a later sweep may have written over it: {error}") from None

    def _examples(self, cell: int) -> Iterator[Description]:
        """Two seeds show whether a cell's phases depend on the seed."""
        for member in self.runs_of(cell).outcomes[:2] or [self.members[cell]]:
            with self._saved(member) as run:
                yield run.description

    def _series(self, cell: int, column: str) -> Iterator[Floats]:
        for member in self.runs_of(cell).outcomes:
            with self._saved(member) as run:
                if column in run.metrics:
                    yield run.metrics[column]

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy holds the runs themselves, so it outlives their folder."""
        return _unpickled, (b"".join(self.bundle.packed()),)

    def __repr__(self) -> str:
        return f"<SweepResult {self.spec.name!r}: {len(self.spec.cells):,} cells on {len(self.spec.seeds):,} seeds>"


def _unpickled(bundle: bytes) -> SweepResult:
    return SweepResult.of(Bundle(io.BytesIO(bundle)))
