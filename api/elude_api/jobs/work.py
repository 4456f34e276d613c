"""What the server's child processes compute. This imports no web package, so that they start quickly."""

from collections.abc import Callable, Sequence
from typing import Any

from sqlalchemy.exc import DBAPIError

from elude.core.contracts import Json
from elude.core.errors import EludeError
from elude.figures import View, ranking_report, report
from elude.figures.runs import printed_charts
from elude.figures.studies import Shown
from elude.plugins import isolate
from elude.results.files.tabular import Table, table_of
from elude.results.study import study_file
from elude.statistics.study import Comparison
from elude_store.database import Database
from elude_store.records import StoredRun
from elude_store.sweep_records import StoredSweep
from elude_worker.config import Config


def do(config: Config, function: Callable[..., Any], arguments: Sequence[Any]) -> Any:
    """An error that the server can explain is returned, which keeps its class and spares this process."""
    isolate()
    database = config.database()
    try:
        return function(database, *arguments)
    except (EludeError, DBAPIError) as error:
        return error
    finally:
        database.engine.dispose()


def replay(database: Database, run_id: str, request: dict[str, str]) -> Json:
    return StoredRun.get(database, run_id).replay(request)


def table(database: Database, run_id: str, name: str) -> Table:
    return table_of(StoredRun.get(database, run_id), name)


def run_report(database: Database, run_id: str, view: View) -> str:
    return report.run_report(StoredRun.get(database, run_id), view).html()


def run_charts(database: Database, run_id: str, form: str, view: View) -> bytes:
    return printed_charts(StoredRun.get(database, run_id), form, view)


def comparison_report(database: Database, run_ids: Sequence[str], shown: Shown) -> str:
    runs = [StoredRun.get(database, run_id) for run_id in run_ids]
    # Fresh records, so that what each has computed is dropped before the next is read.
    records = (StoredRun(database, run.row) for run in runs)
    return ranking_report.comparison_report(Comparison(runs), records, shown).html()


def comparison_figures(database: Database, run_ids: Sequence[str], form: str, shown: Shown) -> bytes:
    return b"".join(study_file(Comparison([StoredRun.get(database, run_id) for run_id in run_ids]), form, shown))


def sweep_report(database: Database, sweep_id: str, shown: Shown) -> str:
    sweep = StoredSweep.get(database, sweep_id)
    return ranking_report.sweep_report(sweep.row.name, sweep.spec, sweep, shown).html()


def sweep_figures(database: Database, sweep_id: str, form: str, shown: Shown) -> bytes:
    return b"".join(study_file(StoredSweep.get(database, sweep_id), form, shown))
