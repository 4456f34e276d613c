"""Which file a name asks for, and that file for a result in memory. Light until a file is made."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from elude.errors import InputError, suggest

if TYPE_CHECKING:
    from elude.runs.result import Result
    from elude.spec.description import Run
    from elude.sweeps.result import SweepResult

FORMATS = {
    "html": "report",
    "bundle": "bundle",
    "csv": "metrics",
    "parquet": "metrics",
    "json": "strategies",
    "npz": "strategies",
}
"""What each holds. For a table, that is only the default."""
EVENT_KEYS = ("id", "iteration", "kind")


def choose_format(path: str | os.PathLike[str] | None, form: str | None = None, table: str | None = None) -> str:
    """`form` if given, or else the one that the name ends in: by default a report, or CSV for a table."""
    suffix = Path(path or "").suffix.lower()[1:]
    named = {"zip": "bundle", "elude": "bundle", "htm": "html"}.get(suffix, suffix)
    if form and form.lower() not in FORMATS:
        raise InputError(f"there is no format {form!r}; {suggest(form, FORMATS)}")
    if named not in FORMATS and named and not form:
        raise InputError(f"cannot tell the format of {path}; end it in .html, .zip, .csv, .parquet, .json or .npz")
    chosen = (form or named or ("csv" if table else "html")).lower()
    if table and FORMATS[chosen] != "metrics":
        raise InputError("a table comes as CSV or Parquet")
    return chosen


def table_of(record: "Run", name: str) -> Mapping[str, Any]:
    """`metrics`, `events`, or one of the problem's own tables."""
    from elude.files.tabular import as_table

    if name in {"metrics", "events"}:
        return record.metrics if name == "metrics" else as_table(record.events, EVENT_KEYS)
    tables = record.tables()
    if name not in tables:
        raise InputError(f"this run has no table {name[:100]!r}; {suggest(name, ['metrics', 'events', *tables])}")
    return tables[name]


def exported(result: "Result", form: str, table: str | None = None) -> Iterable[bytes]:
    from elude.bundles.writing import bundle_of
    from elude.figures.report import run_report
    from elude.files import strategy_files, tabular

    if form == "html":
        return [run_report(result).html().encode()]
    if form == "bundle":
        return bundle_of(result)
    if form in {"json", "npz"}:
        write = strategy_files.as_json if form == "json" else strategy_files.as_npz
        return write(strategy_files.Strategies.of(result.strategies))
    return tabular.encode([table_of(result, table or "metrics")], "csv" if form == "csv" else "parquet")


def exported_sweep(sweep: "SweepResult", form: str, table: str | None = None) -> Iterable[bytes]:
    from elude.bundles.sweeps import bundle_of_sweep
    from elude.files import tabular
    from elude.files.reporting import sweep_report
    from elude.statistics.curves import POINTS_PER_CURVE
    from elude.statistics.table import as_columns

    if form == "html":
        return [sweep_report(sweep.to_dict(), sweep.curves(max_points=POINTS_PER_CURVE)).html().encode()]
    if form == "bundle":
        return bundle_of_sweep(sweep)
    if FORMATS[form] != "metrics" or table not in {None, "table"}:
        raise InputError("here a sweep gives a report, a bundle or its table; export anything else from its runs")
    return tabular.encode([as_columns(sweep.table)], "csv" if form == "csv" else "parquet")
