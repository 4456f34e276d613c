"""Every point of a run or a sweep, as files."""

from typing import Literal

from fastapi import APIRouter, Response

from elude.figures.ranking_report import comparison_report, sweep_report
from elude.figures.report import run_report
from elude.results.files import strategies
from elude.results.files.tabular import Format, Table, as_table, encode, table_of
from elude.statistics.grouping import group_runs
from elude.statistics.table import analyse, as_columns
from elude_api.access import ComparedRuns, ReadableRun, ReadableSweep
from elude_api.attachments import attachment, documented_file, file_name, report_attachment
from elude_api.routes.results import ColumnNames, Cursor, TheView
from elude_api.views import sweeps as sweep_views
from elude_store.records import StoredRun
from elude_store.sweep_records import StoredSweep
from elude_store.transfer import exporting

router = APIRouter(prefix="/api", tags=["downloads"])

TABLE = documented_file("csv", "parquet")
REPORT = documented_file("html")


def _table(table: Table, item: StoredRun | StoredSweep, name: str, form: Format) -> Response:
    return attachment(encode([table], form), file_name(item.row.name, item.row.id, f"{name}.{form}"))


@router.get("/runs/{run_id}/metrics.{form}", **TABLE)
def download_metrics(run: ReadableRun, form: Format, columns: ColumnNames, after: Cursor = 0) -> Response:
    """A row for each iteration so far, exact to the bit."""
    parts = exporting.metric_parts(run, columns, after)
    return attachment(encode(parts, form), file_name(run.row.name, run.row.id, f"metrics.{form}"))


@router.get("/runs/{run_id}/events.{form}", **TABLE)
def download_events(run: ReadableRun, form: Format) -> Response:
    """A row for each event, and a column for each key that any of them has."""
    return _table(table_of(run, "events"), run, "events", form)


@router.get("/runs/{run_id}/tables")
def list_tables(run: ReadableRun) -> list[str]:
    """The names of the problem's own tables."""
    return list(run.tables())


@router.get("/runs/{run_id}/tables/{name}.{form}", **TABLE)
def download_table(run: ReadableRun, name: str, form: Format) -> Response:
    """One of the problem's own tables, such as a maze's knowledge base."""
    return _table(table_of(run, name), run, name, form)


@router.get("/runs/{run_id}/strategies.{form}", **documented_file("json", "npz"))
def download_strategies(run: ReadableRun, form: Literal["json", "npz"]) -> Response:
    """The strategy behind each `held_out` point: `iteration`, and `strategies` with a row for each."""
    write = strategies.as_json if form == "json" else strategies.as_npz
    return attachment(write(exporting.strategies_of(run)), file_name(run.row.name, run.row.id, f"strategies.{form}"))


@router.get("/runs/{run_id}/report.html", **REPORT)
def download_run_report(run: ReadableRun, view: TheView) -> Response:
    """One self-contained page to mail to a colleague."""
    return report_attachment(run_report(run, view), run.row.name, run.row.id)


@router.get("/sweeps/{sweep_id}/table.{form}", **TABLE)
def download_sweep_table(sweep: ReadableSweep, form: Format, measure: str | None = None) -> Response:
    """A row for each cell, with a column for each axis and statistic."""
    return _table(as_columns(sweep.analysis(measure)["table"]), sweep, "table", form)


@router.get("/sweeps/{sweep_id}/runs.{form}", **TABLE)
def download_sweep_runs(sweep: ReadableSweep, form: Format) -> Response:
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
def download_sweep_report(
    sweep: ReadableSweep, view: TheView, columns: ColumnNames, measure: str | None = None
) -> Response:
    """The verdict, the table and the curves as one self-contained page."""
    whole = sweep_views.whole(sweep, measure)
    report = sweep_report(
        whole, *sweep_views.leading_curves(sweep, whole["table"], columns or (), view.points), view=view
    )
    return report_attachment(report, sweep.row.name, sweep.row.id)


@router.get("/compare/report.html", **REPORT)
def download_comparison_report(runs: ComparedRuns, view: TheView, measure: str | None = None) -> Response:
    """The runs ranked, and then each one's report."""
    analysis = analyse(group_runs(runs), measure)
    # Fresh records, so that each run's metrics are dropped before the next are read.
    records = (StoredRun(run.database, run.row) for run in runs)
    return report_attachment(comparison_report(analysis, records, view), "comparison", runs[0].row.id)
