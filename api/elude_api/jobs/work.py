"""What the server's child processes compute. This imports no web package, so that they start quickly."""

from collections.abc import Callable, Sequence
from typing import Any

from sqlalchemy.exc import DBAPIError

from elude.core.contracts import Json
from elude.core.errors import EludeError
from elude.figures import ranking_report, report
from elude.plugins import isolate
from elude.results.files.tabular import Table, table_of
from elude.statistics.curves import POINTS_PER_CURVE
from elude.statistics.grouping import group_runs
from elude.statistics.table import analyse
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


def run_report(database: Database, run_id: str) -> str:
    return report.run_report(StoredRun.get(database, run_id)).html()


def sweep_report(database: Database, sweep: Json) -> str:
    """`sweep` is as the REST API describes it."""
    curves = StoredSweep.get(database, sweep["id"]).curves(max_points=POINTS_PER_CURVE)
    return ranking_report.sweep_report(sweep, curves).html()


def comparison_report(database: Database, run_ids: Sequence[str]) -> str:
    runs = [StoredRun.get(database, run_id) for run_id in run_ids]
    return ranking_report.comparison_report(analyse(group_runs(runs)), runs).html()
