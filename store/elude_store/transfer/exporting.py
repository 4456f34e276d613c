"""Stored runs in parts, for downloads and bundles of any size."""

from collections.abc import Iterator, Sequence

from sqlalchemy import select

from elude.bundles.format import Manifest, RunFacts, SweepFacts
from elude.bundles.writing import BundledRun, write_bundle
from elude.contracts import Columns, Json
from elude.files.strategy_files import Strategies
from elude_store.database import Database
from elude_store.errors import NotFound
from elude_store.records import StoredRun
from elude_store.sweep_records import StoredSweep
from elude_store.tables import checkpoints, runs

VALUES_PER_PART = 2**19
ITERATIONS_OF_EVENTS = 50_000


def metric_parts(run: StoredRun, columns: Sequence[str] | None = None, after: int = 0) -> Iterator[Columns]:
    """At least one part, which is empty if there are no rows."""
    step = max(1, VALUES_PER_PART // len(columns or run.column_names))
    for start in range(after, max(run.row.iteration, after + 1), step):
        yield run.read_metrics(columns, start, start + step)


def strategies_of(run: StoredRun) -> Strategies:
    return Strategies(list(run.strategies), run.strategies.between)


def _events(run: StoredRun) -> Iterator[Json]:
    for start in range(0, run.row.iteration, ITERATIONS_OF_EVENTS):
        yield from run.read_events(start, start + ITERATIONS_OF_EVENTS)


def _bundled(database: Database, run_id: str) -> BundledRun:
    # One statement, so that row and checkpoint are of the same moment even while the run moves on.
    query = select(runs, checkpoints.c.data.label("checkpoint")).outerjoin(checkpoints).where(runs.c.id == run_id)
    with database.read() as connection:
        row = connection.execute(query).first()
    if row is None:
        raise NotFound(f"run {run_id} was deleted while it was being exported")
    run = StoredRun(database, row)
    own = {name: value for name, value in row._mapping.items() if name in RunFacts.model_fields}
    facts = RunFacts.model_construct(**own, columns=list(run.column_names), versions=dict(run.versions))
    return BundledRun(facts, metric_parts(run), _events(run), strategies_of(run), row.checkpoint)


def bundle_of_runs(database: Database, run_ids: Sequence[str], compress: bool) -> Iterator[bytes]:
    return _bundle(database, Manifest(runs=list(run_ids)), compress)


def bundle_of_sweep(sweep: StoredSweep, compress: bool) -> Iterator[bytes]:
    own = {name: getattr(sweep.row, name) for name in ("id", "name", "owner", "created")}
    facts = SweepFacts.model_validate(own | {"spec": sweep.spec, "cells": sweep.cells})
    return _bundle(sweep.database, Manifest(sweep=facts, runs=[member.id for member in sweep.members]), compress)


def _bundle(database: Database, manifest: Manifest, compress: bool) -> Iterator[bytes]:
    return write_bundle(manifest, (_bundled(database, run_id) for run_id in manifest.runs), compress)
