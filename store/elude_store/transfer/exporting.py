"""Stored runs in parts, for downloads and bundles of any size."""

from collections.abc import Iterator, Sequence

from sqlalchemy import func, select

from elude.core.metrics import in_parts
from elude.plugins.checkpoints import UNCHECKED
from elude.results.bundles.format import RunFacts, SweepFacts
from elude.results.bundles.writing import BundledRun, write_bundle
from elude.results.files.strategies import Strategies
from elude_store.database import Database
from elude_store.errors import NotFound
from elude_store.records import StoredRun
from elude_store.sweep_records import StoredSweep
from elude_store.tables import checkpoints, runs, sweeps


def strategies_of(run: StoredRun) -> Strategies:
    return Strategies(list(run.strategies), run.strategies.between)


def _bundled(database: Database, run_id: str) -> BundledRun:
    # One statement, so that row and checkpoint are of the same moment even while the run moves on.
    query = select(runs, checkpoints.c.data.label("checkpoint")).outerjoin(checkpoints).where(runs.c.id == run_id)
    with database.read() as connection:
        row = connection.execute(query).first()
    if row is None:
        raise NotFound(f"run {run_id} was deleted while it was being exported")
    run = StoredRun(database, row)
    facts = {name: value for name, value in row._mapping.items() if name in RunFacts.model_fields}
    facts |= {"columns": run.column_names, "versions": run.versions}
    strategies, checkpoint = strategies_of(run), (row.checkpoint or b"").removeprefix(UNCHECKED)
    return BundledRun(facts, in_parts(run.metrics), run.events, strategies, checkpoint)


def bundle_of_runs(
    database: Database, run_ids: Sequence[str], compress: bool, sweep: SweepFacts | None = None
) -> Iterator[bytes]:
    return write_bundle((_bundled(database, run_id) for run_id in run_ids), sweep, compress)


def bundle_of_sweep(database: Database, sweep_id: str, compress: bool) -> Iterator[bytes]:
    # One statement gives the spec and the size of one moment. Members that are added later come after these.
    size = select(func.count()).where(runs.c.sweep_id == sweep_id).scalar_subquery()
    with database.read() as connection:
        row = connection.execute(select(sweeps, size.label("size")).where(sweeps.c.id == sweep_id)).first()
    if row is None or len(members := (sweep := StoredSweep(database, row)).members[: row.size]) < row.size:
        raise NotFound(f"sweep {sweep_id} was deleted while it was being exported")
    seeds = [member.seed for member in members[:: len(sweep.cells)]]
    facts = SweepFacts.model_validate(row._asdict() | {"spec": sweep.spec, "cells": sweep.cells, "seeds": seeds})
    return bundle_of_runs(database, [member.id for member in members], compress, facts)
