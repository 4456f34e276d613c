"""Finished runs written straight into a server's store, where making them for real would take hours."""

from types import SimpleNamespace

import numpy as np
from sqlalchemy import insert

from elude.core.contracts import Block
from elude.core.metrics import digest_of
from elude.spec.model import Spec
from elude_store import runs, tables
from elude_store.database import now
from elude_store.scheduling import progress
from elude_worker.config import Config
from elude_worker.worker import open_database


def store_finished(folder, spec, members, events=(), strategies=None):
    """A run of `spec` for each of `members`, which are metric columns, for `Server(folder)`. Gives their ids."""
    spec, ids = Spec.parse(spec), []
    database = open_database(Config(data=folder / "data", database_url=None))
    with database.write() as connection:
        for seed, columns in enumerate(members):
            rows = np.column_stack(list(columns.values()))
            metrics = {"iteration": np.arange(1, len(rows) + 1), "invalid": np.zeros(len(rows))} | columns
            summary = spec.problem.summarize(SimpleNamespace(spec=spec, metrics=metrics, events=events))
            row = runs.new_row(spec.to_dict() | {"seed": seed, "name": f"run-{seed}"}, len(rows), "owner")
            row |= {"status": "finished", "turn": None, "iteration": len(rows), "seconds": 1.0}
            row |= {"column_names": list(columns), "summary": summary, "digest": digest_of(metrics)}
            connection.execute(insert(tables.runs).values(created=now()), row)
            progress.store_block(connection, row["id"], Block(1, rows, list(events), strategies or {}), b"")
            ids.append(row["id"])
    return ids
