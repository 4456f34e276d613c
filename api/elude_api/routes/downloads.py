"""Every point of a run or a sweep, as files."""

from typing import Literal

from fastapi import APIRouter, Response

from elude.core.metrics import in_parts
from elude.results.files import strategies
from elude.results.files.tabular import Format, Table, as_table, encode, encode_events
from elude.results.study import study_file
from elude.statistics.study import Comparison
from elude_api.access import ComparedRuns, ReadableRun, ReadableSweep
from elude_api.attachments import attachment, documented_file, file_name, report_attachment
from elude_api.jobs import work
from elude_api.jobs.computing import Computing, InTurn
from elude_api.routes.results import ColumnNames, Cursor, TheShown, TheView
from elude_store.records import StoredRun
from elude_store.sweep_records import StoredSweep
from elude_store.transfer import exporting

router = APIRouter(prefix="/api", tags=["downloads"])

TABLE = documented_file("csv", "parquet")
REPORT = documented_file("html")
RANKING = documented_file("csv", "parquet", "tex")
FIGURES = documented_file("pdf", "svg")
RankingFormat = Literal["csv", "parquet", "tex"]
Drawing = Literal["pdf", "svg"]


def _table(table: Table, item: StoredRun | StoredSweep, name: str, form: Format) -> Response:
    return attachment(encode([table], form), file_name(item.row.name, item.row.id, f"{name}.{form}"))


@router.get("/runs/{run_id}/metrics.{form}", **TABLE)
def download_metrics(run: ReadableRun, form: Format, columns: ColumnNames, after: Cursor = 0) -> Response:
    """A row for each iteration so far, exact to the bit."""
    parts = in_parts(run.metrics, columns, after)
    return attachment(encode(parts, form), file_name(run.row.name, run.row.id, f"metrics.{form}"))


@router.get("/runs/{run_id}/events.{form}", **TABLE)
def download_events(run: ReadableRun, form: Format) -> Response:
    """A row for each event, and a column for each key that any of them has."""
    return attachment(encode_events(run.events.pages, form), file_name(run.row.name, run.row.id, f"events.{form}"))


@router.get("/runs/{run_id}/tables")
def list_tables(_: InTurn, run: ReadableRun) -> list[str]:
    """The names of the problem's own tables."""
    return list(run.tables())


@router.get("/runs/{run_id}/tables/{name}.{form}", **TABLE)
def download_table(computer: Computing, run: ReadableRun, name: str, form: Format) -> Response:
    """One of the problem's own tables, such as a maze's knowledge base."""
    if name in {"metrics", "events"}:
        return download_metrics(run, form, None) if name == "metrics" else download_events(run, form)
    return _table(computer.call(work.table, run.row.id, name), run, name, form)


@router.get("/runs/{run_id}/strategies.{form}", **documented_file("json", "npz"))
def download_strategies(_: InTurn, run: ReadableRun, form: Literal["json", "npz"]) -> Response:
    """The strategy behind each `held_out` point: `iteration`, and `strategies` with a row for each."""
    write = strategies.as_json if form == "json" else strategies.as_npz
    return attachment(write(exporting.strategies_of(run)), file_name(run.row.name, run.row.id, f"strategies.{form}"))


@router.get("/runs/{run_id}/report.html", **REPORT)
def download_run_report(computer: Computing, run: ReadableRun, view: TheView) -> Response:
    """One self-contained page to mail to a colleague."""
    return report_attachment(computer.call(work.run_report, run.row.id, view), run.row.name, run.row.id)


@router.get("/runs/{run_id}/figures.{form}", **FIGURES)
def download_run_charts(computer: Computing, run: ReadableRun, form: Drawing, view: TheView) -> Response:
    """Its charts, one column wide."""
    drawn = computer.call(work.run_charts, run.row.id, form, view)
    return attachment([drawn], file_name(run.row.name, run.row.id, f"figures.{form}"))


@router.get("/sweeps/{sweep_id}/table.{form}", **RANKING)
def download_sweep_table(_: InTurn, sweep: ReadableSweep, form: RankingFormat, shown: TheShown) -> Response:
    """A row for each cell, with a column for each axis and statistic. In LaTeX, the table for a paper."""
    return attachment(study_file(sweep, form, shown), file_name(sweep.row.name, sweep.row.id, f"table.{form}"))


@router.get("/sweeps/{sweep_id}/figures.{form}", **FIGURES)
def download_sweep_figures(computer: Computing, sweep: ReadableSweep, form: Drawing, shown: TheShown) -> Response:
    """The figures of its page, one column wide."""
    drawn = computer.call(work.sweep_figures, sweep.row.id, form, shown)
    return attachment([drawn], file_name(sweep.row.name, sweep.row.id, f"figures.{form}"))


@router.get("/sweeps/{sweep_id}/runs.{form}", **TABLE)
def download_sweep_runs(_: InTurn, sweep: ReadableSweep, form: Format) -> Response:
    """A row for each member, with its settings and measures: what the table is computed from."""
    stored = {member.id: member for member in sweep.members}
    rows = [
        {"id": member.id, "cell": cell, "label": group.label, "seed": stored[member.id].seed, "status": member.status}
        | dict(group.settings)
        | {measure.name: measure.value for measure in member.measures}
        | {"digest": stored[member.id].digest}
        for cell, group in enumerate(sweep.groups)
        for member in group.members
    ]
    return _table(as_table(rows), sweep, "runs", form)


@router.get("/sweeps/{sweep_id}/report.html", **REPORT)
def download_sweep_report(computer: Computing, sweep: ReadableSweep, shown: TheShown) -> Response:
    """The verdict, the table and the figures as one self-contained page."""
    return report_attachment(computer.call(work.sweep_report, sweep.row.id, shown), sweep.row.name, sweep.row.id)


@router.get("/compare/report.html", **REPORT)
def download_comparison_report(computer: Computing, runs: ComparedRuns, shown: TheShown) -> Response:
    """The runs ranked and drawn together, and then each one's report."""
    report = computer.call(work.comparison_report, [run.row.id for run in runs], shown)
    return report_attachment(report, "comparison", runs[0].row.id)


@router.get("/compare/table.{form}", **RANKING)
def download_comparison_table(_: InTurn, runs: ComparedRuns, form: RankingFormat, shown: TheShown) -> Response:
    """As a sweep's, with a cell for each group of runs that differ only by seed."""
    name = file_name("comparison", runs[0].row.id, f"table.{form}")
    return attachment(study_file(Comparison(runs), form, shown), name)


@router.get("/compare/figures.{form}", **FIGURES)
def download_comparison_figures(computer: Computing, runs: ComparedRuns, form: Drawing, shown: TheShown) -> Response:
    """The figures of their page, one column wide."""
    drawn = computer.call(work.comparison_figures, [run.row.id for run in runs], form, shown)
    return attachment([drawn], file_name("comparison", runs[0].row.id, f"figures.{form}"))
