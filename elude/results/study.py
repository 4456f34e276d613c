"""What a sweep's result shares with a comparison of any runs."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from elude import figures
from elude.core.contracts import Json
from elude.core.errors import InputError
from elude.figures.latex import latex_table
from elude.figures.ranking_report import comparison_report
from elude.figures.studies import DEFAULT, Shown, study_figures
from elude.figures.sweeps import curves_figure
from elude.figures.view import COLUMN_PIXELS
from elude.results.files.disk import PathName, write_file
from elude.results.files.formats import FORMATS, choose_format
from elude.results.files.tabular import data_extra, encode
from elude.spec.description import Run
from elude.statistics import instances
from elude.statistics.curves import POINTS_PER_CURVE
from elude.statistics.study import Cells, Comparison, Study
from elude.statistics.table import as_columns


def study_file(study: Study, form: str, shown: Shown = DEFAULT) -> Iterable[bytes]:
    """Its table (tex, csv, parquet) or its figures (pdf, svg)."""
    if FORMATS[form] == "figures":
        drawn = study_figures(study, replace(shown, view=replace(shown.view, width=COLUMN_PIXELS)))
        return [figures.printing.printed(list(drawn.values()), form)]
    analysis = study.analysis(shown.measure)
    if form == "tex":
        return [latex_table(analysis).encode()]
    return encode([as_columns(analysis["table"])], "csv" if form == "csv" else "parquet")


def shown_of(columns: str | Iterable[str] = (), **choices: Any) -> Shown:
    return Shown(columns=(columns,) if isinstance(columns, str) else tuple(columns), **choices)


class StudyResult(Study):
    @property
    def table(self) -> list[Json]:
        return list(self.analysis()["table"])

    @property
    def comparisons(self) -> list[Json]:
        return list(self.analysis()["comparisons"])

    @property
    def overall(self) -> Json | None:
        """Average ranks, wins, ties and losses, and Friedman's test, if several learners ran on several instances."""
        return self.analysis()["overall"]

    @property
    def verdict(self) -> str:
        return str(self.analysis()["verdict"])

    def plot(self, column: str | None = None, cells: Cells = (), **choices: Any) -> Any:
        """A Plotly figure of `curves`."""
        return figures.as_plotly(curves_figure(self.curves(column, cells, POINTS_PER_CURVE, **choices)))

    def figures(self, **choices: Any) -> dict[str, Any]:
        """The Plotly figures of its page, by name. `choices` are as for `export`."""
        return {name: figures.as_plotly(each) for name, each in study_figures(self, shown_of(**choices)).items()}

    def to_pandas(self) -> Any:
        """The table as a data frame, indexed by cell, with a column for each axis and statistic."""
        return data_extra("pandas").DataFrame(as_columns(self.table)).set_index("cell")

    def export(self, path: PathName, **choices: Any) -> Path:
        """Writes a report (.html), the table (.tex, .csv, .parquet), the figures (.pdf, .svg) or a bundle (.zip).

        `choices` are any of `measure`, `columns`, `by`, `instance` and `figure`.
        """
        return write_file(self.encoded(choose_format(path), **choices), path)

    def encoded(self, form: str, table: str | None = None, **choices: Any) -> Iterable[bytes]:
        """The file that `export` writes, for a key of `FORMATS`."""
        shown = shown_of(**choices)
        if form == "html":
            return [comparison_report(self, (), shown).html().encode()]
        if FORMATS[form] not in {"metrics", "table", "figures"} or table not in {None, "table"}:
            raise InputError("this gives a report, its table or its figures; export anything else from its runs")
        return study_file(self, form, shown)


class ComparisonResult(Comparison, StudyResult):
    """Any runs, with all that a sweep's result says of them."""


def compare(runs: Iterable[Run], instance: str | Sequence[str] = instances.DEFAULT) -> ComparisonResult:
    """Runs that differ only by seed make a cell. The settings at the paths `instance` make an instance."""
    if not (runs := list(runs)):
        raise InputError("give at least one run to compare")
    return ComparisonResult(runs, [instance] if isinstance(instance, str) else instance)
