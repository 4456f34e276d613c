"""Giving runs that were stored before 0.3.0 what later ones get as they finish."""

import logging

from sqlalchemy import select, update

from elude.core.errors import EludeError
from elude_store.database import Database
from elude_store.records import StoredRun
from elude_store.tables import runs

log = logging.getLogger(__name__)


def describe_earlier_runs(database: Database) -> None:
    """Those whose kind is missing stay as they are, and are tried again at the next start."""
    undescribed = (runs.c.status == "finished", runs.c.description.is_(None))
    with database.read() as connection:
        run_ids = connection.scalars(select(runs.c.id).where(*undescribed)).all()
    if run_ids:
        log.info("summing up %d runs of an earlier version", len(run_ids))
    for run_id in run_ids:
        try:
            run = StoredRun.get(database, run_id)
            if not (description := run.description_to_store()):
                continue
            values = {"summary": run.summary, "description": description}
        except EludeError as error:
            log.warning("run %s keeps its summary: %s", run_id, error)
            continue
        with database.write(durable=False) as connection:
            connection.execute(update(runs).where(runs.c.id == run_id, *undescribed).values(values))
