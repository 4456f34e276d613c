"""What a sweep gives back."""

import os
import shutil
import tempfile
import weakref
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, overload

import numpy as np

from elude.contracts import Floats, Json
from elude.errors import InputError, suggest
from elude.files.exporting import choose_format, exported_sweep
from elude.files.packing import write_file
from elude.files.tabular import data_extra
from elude.metrics import as_columns as metric_columns
from elude.runs.result import Result
from elude.statistics.curves import POINTS_PER_CURVE, curves, leading_cells
from elude.statistics.table import Group, analyse, as_columns
from elude.sweeps.members import Outcome, load_member
from elude.sweeps.plan import Sweep
from elude.sweeps.status import status_of

Cells = Iterable[int | str] | int | str | None
"""Cells, or one cell, by number or label."""


@dataclass(frozen=True)
class Runs(Sequence[Result]):
    """Finished members. Each is read from its file when it is asked for, so a sweep of any size fits in memory."""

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
    folder: Path
    """Holds a file for each finished member. Unless it was given, it lasts only as long as this object."""

    @classmethod
    def temporary(cls, sweep: Sweep) -> "SweepResult":
        """One with no members yet, in a folder that goes when it does."""
        result = cls(sweep, (), Path(tempfile.mkdtemp(prefix="elude-")))
        weakref.finalize(result, _remove, result.folder, os.getpid())
        return result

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
        """Of a member that did not finish, nothing is kept but its spec, status and error."""
        if member.status == "finished":
            return load_member(member.id, member.digest, self.folder)
        spec = self.spec.member(member.cell, member.seed)
        return Result(spec, metric_columns(["best"], []), [], status=member.status, error=member.error)

    @cached_property
    def groups(self) -> list[Group]:
        cells = self.spec.cells
        return [Group(cell.label, cell.settings, [*self.members[i :: len(cells)]]) for i, cell in enumerate(cells)]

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
        examples = [self.result_of(member).description for cell in numbers for member in self._examples(cell)]
        sources = [(cell, self.spec.cells[cell].label, partial(self._series, cell)) for cell in numbers]
        return curves(examples, sources, column, max_points)

    def plot(self, column: str | None = None, cells: Cells = ()) -> Any:
        """A Plotly figure of `curves`."""
        from elude.figures import as_plotly
        from elude.figures.sweeps import curves_figure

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

    def export(self, path: str | os.PathLike[str]) -> Path:
        """Writes a report (.html), a bundle (.zip) or the table (.csv, .parquet)."""
        return write_file(exported_sweep(self, choose_format(path)), path)

    def _number(self, cell: int | str) -> int:
        labels = [each.label for each in self.spec.cells]
        if cell not in (labels if isinstance(cell, str) else range(len(labels))):
            raise InputError(f"the sweep has no cell {cell!r}; {suggest(cell, labels[:100])}")
        return labels.index(cell) if isinstance(cell, str) else int(cell)

    def _examples(self, cell: int) -> Sequence[Outcome]:
        """Two seeds show whether a cell's phases depend on the seed."""
        return self.runs_of(cell).outcomes[:2] or [self.members[cell]]

    def _series(self, cell: int, column: str) -> Iterator[Floats]:
        return (run.metrics[column] for run in self.runs_of(cell) if column in run.metrics)

    def __repr__(self) -> str:
        return f"<SweepResult {self.spec.name!r}: {len(self.spec.cells):,} cells on {len(self.spec.seeds):,} seeds>"


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:  # a forked child collects its copy of the result too
        shutil.rmtree(folder, ignore_errors=True)
