"""What the server's child processes compute. This imports no web package, so that they start quickly."""

from collections.abc import Callable, Sequence
from typing import Any

from sqlalchemy.exc import DBAPIError

from elude.core.contracts import Json
from elude.core.errors import EludeError
from elude.figures import View, ranking_report, report
from elude.plugins import isolate
from elude.results.files.tabular import Table, table_of
from elude.statistics.grouping import group_runs
from elude.statistics.table import analyse
from elude_store.database import Database
from elude_store.records import StoredRun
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


def comparison_report(database: Database, run_ids: Sequence[str], measure: str | None, view: View) -> str:
    runs = [StoredRun.get(database, run_id) for run_id in run_ids]
    analysis = analyse(group_runs(runs), measure)
    # Fresh records, so that what each has computed is dropped before the next is read.
    return ranking_report.comparison_report(analysis, (StoredRun(database, run.row) for run in runs), view).html()
