"""Groups of runs with their table and curves, wherever the runs are kept."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice
from typing import Literal, cast, get_args

import numpy as np

from elude.core.contracts import Floats, Json
from elude.core.errors import InputError, suggest
from elude.core.metrics import length_of
from elude.core.search.evaluations import COLUMN, SAVED, evaluations_by_iteration
from elude.spec.description import Description, Run
from elude.spec.labels import best_first
from elude.statistics.curves import MOST_CURVES, Window, charted, curve, curve_by_evaluations, phases_by_evaluations
from elude.statistics.grouping import Grouped, group_runs
from elude.statistics.instances import DEFAULT, stated_by
from elude.statistics.table import Group, Member, analyse

Axis = Literal["iteration", "evaluations"]
Cells = Iterable[int | str] | int | str | None
"""Cells, or one cell, by number or label."""
_SEED = re.compile(r", seed \d+$")
"""How the name of a sweep's member ends."""


class Study:
    """A subclass gives `groups` and `records`."""

    @cached_property
    def groups(self) -> list[Group]:
        raise NotImplementedError

    def records(self, cell: int) -> Iterator[Run]:
        """The runs behind the cell's curve, each fetched when its turn comes."""
        raise NotImplementedError

    def examples(self, cell: int) -> Iterable[Description]:
        """Two seeds show whether a cell's phases depend on the seed."""
        return [run.description for run in islice(self.records(cell), 2)]

    def analysis(self, measure: str | None = None) -> Json:
        """`table`, `comparisons`, `overall` and `verdict`, by `measure` or else the problem's most telling one."""
        if measure not in self._analyses:
            self._analyses[measure] = analyse(self.groups, measure)
        return self._analyses[measure]

    @cached_property
    def _analyses(self) -> dict[str | None, Json]:
        return {}

    @property
    def instances(self) -> list[str]:
        return list(dict.fromkeys(group.instance for group in self.groups))

    @property
    def goes_by_instance(self) -> bool:
        """Whether there are several instances, and learners to compare on one at least."""
        return 1 < len(self.instances) < len(self.groups)

    def curves(
        self,
        column: str | None = None,
        cells: Cells = (),
        max_points: int | None = None,
        *,
        by: Axis | None = None,
        instance: str | None = None,
        measure: str | None = None,
        within: Window = None,
    ) -> Json:
        """A metric's mean and band for `cells`: by default those of `instance`, or all, or the leading ones of many.

        They go by evaluations if their learners differ and count them, and otherwise by iteration, unless `by` says.
        """
        numbers = self._chosen(cells) or self.leading(instance, measure)
        found: Json = self.chart(column, numbers, by) | {"instance": instance, "curves": []}
        for cell in filter(self._has_curve, numbers) if found["by"] == COLUMN else numbers:
            group, runs = self.groups[cell], (run for run in self.records(cell) if found["column"] in run.column_names)
            if found["by"] == COLUMN:
                points = curve_by_evaluations(map(partial(_with_counts, found["column"]), runs), max_points, within)
            else:
                points = curve((run.metrics[found["column"]] for run in runs), max_points, within)
            found["curves"].append({"cell": cell, "label": group.learner if instance else group.label} | points)
        return found

    def chart(self, column: str | None, cells: Sequence[int], by: Axis | None = None) -> Json:
        """All of `curves` but the curves themselves."""
        found = charted([each for cell in cells for each in self.examples(cell)], column)
        if counts := self._counts(cells, by):
            found |= {"by": COLUMN, "x_label": COLUMN, "phases": phases_by_evaluations(found["phases"], counts)}
        return found

    def cells_of(self, instance: str | None) -> list[int]:
        if not (cells := [cell for cell, group in enumerate(self.groups) if instance in {None, group.instance}]):
            raise InputError(f"there is no instance '{str(instance)[:100]}'; {suggest(instance, self.instances[:100])}")
        return cells

    def leading(self, instance: str | None = None, measure: str | None = None) -> list[int]:
        """As many of the best-ranked cells as one chart can show, in the table's order."""
        cells = self.cells_of(instance)
        if len(cells) <= MOST_CURVES:
            return cells
        table = self.analysis(measure)["table"]
        return sorted(row["cell"] for row in best_first([table[cell] for cell in cells])[:MOST_CURVES])

    def number(self, cell: int | str) -> int:
        labels = [group.label for group in self.groups]
        if cell not in (labels if isinstance(cell, str) else range(len(labels))):
            fix = suggest(cell, labels[:100]) if isinstance(cell, str) else f"they are 0 to {len(labels) - 1}"
            raise InputError(f"there is no cell {cell!r}; {fix}")
        return labels.index(cell) if isinstance(cell, str) else int(cell)

    def _chosen(self, cells: Cells) -> list[int]:
        chosen = [cells] if isinstance(cells, str | int | np.integer) else () if cells is None else cells
        return list(dict.fromkeys(map(self.number, chosen)))

    def _has_curve(self, cell: int) -> bool:
        """Another tool's final values are no curve, and must not keep the others from going by evaluations."""
        return all(COLUMN in run.column_names or not stated_by(run.spec) for run in islice(self.records(cell), 1))

    def _counts(self, cells: Sequence[int], by: Axis | None) -> list[Floats]:
        """The evaluations of each cell's first run, if the curves are to go by them."""
        if by not in {None, *get_args(Axis)}:
            raise InputError(f"curves cannot go by {by!r}; {suggest(by, get_args(Axis))}")
        if by == "iteration" or not (by or len({self.groups[cell].learner for cell in cells}) > 1):
            return []
        counts, learners = [], []
        for run in (run for cell in filter(self._has_curve, cells) for run in islice(self.records(cell), 1)):
            counts.append(evaluations_of(run))
            learners.append(run.spec.to_dict()["learner"])
            if not np.isfinite(counts[-1]).all():
                if by:
                    raise InputError(f"'{run.spec.name}' does not count evaluations, so draw the curves by iteration")
                return []
        return counts if by or any(learner != learners[0] for learner in learners) else []


class Comparison(Study):
    """Any runs, as groups that differ only by seed. The settings at the paths `instance` make an instance."""

    def __init__(self, runs: Sequence[Run], instance: Sequence[str] = DEFAULT) -> None:
        self._runs, self._instance = runs, instance

    @cached_property
    def groups(self) -> list[Group]:
        """If each group's runs share a name that no other has, that says more than a list of settings."""
        groups = group_runs(self._runs, self._instance)
        own = [{_SEED.sub("", self._run(member).spec.name) for member in group.members} for group in groups]
        if all(len(each) == 1 for each in own) and len(set().union(*own)) == len(groups):
            alone = len({group.instance for group in groups}) == 1
            named = zip(groups, own, strict=True)
            return [replace(group, label=name, learner=name if alone else group.learner) for group, (name,) in named]
        if len(groups) == 1:  # no setting tells it from another, and one run's name does not stand for them all
            return [replace(groups[0], label=f"{groups[0].learner} on {groups[0].instance}")]
        return groups

    def examples(self, cell: int) -> Iterable[Description]:
        return [run.description for run in islice(self.counted(cell), 2)]

    def records(self, cell: int) -> Iterator[Run]:
        return (run for run in self.counted(cell) if length_of(run.metrics))

    def counted(self, cell: int) -> Iterator[Run]:
        """A second run of the same seed is the same curve again, and would narrow the band."""
        return (self._run(member) for member in self.groups[cell].members if member.status != "duplicate")

    def _run(self, member: Member) -> Run:
        return self._runs[cast(Grouped, member).index]


def evaluations_of(run: Run) -> Floats:
    """The count at the end of each iteration, or NaN. Only a run of elude 0.2 needs its learner's kind for that."""

    def sizes(iterations: int) -> Floats | None:
        known = run.spec.usable and getattr(run.spec.learner, "iteration_sizes", None)
        return known(run, iterations) if known else None

    if COLUMN in run.column_names:
        counts = run.metrics[COLUMN]
    else:
        counts = evaluations_by_iteration(length_of(run.metrics), run.part_of_state(SAVED), sizes)
    return np.where((counts >= 0) & (counts < 2**53), counts, np.nan)


def _with_counts(column: str, run: Run) -> tuple[Floats, Floats]:
    return evaluations_of(run), run.metrics[column]
