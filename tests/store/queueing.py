"""Doing by hand what a worker does to the store."""

from sqlalchemy import update

from elude.core.evaluator import Evaluator
from elude.core.state import pack
from elude.spec.model import Spec
from elude.spec.sweeps.plan import Sweep
from elude_store import runs, sweeps, tables
from elude_store.records import StoredRun
from elude_store.scheduling import leases, progress
from elude_store.scheduling.abilities import Abilities
from elude_store.scheduling.queue import Queue
from tests.specs import small_world

ABLE = Abilities({"world": 1}, {"elude": None})


def add(database, iterations=30, **columns):
    with database.write() as connection:
        run_id = runs.add(connection, Spec.parse(small_world(iterations)), "owner").id
    return put(database, run_id, **columns) if columns else run_id


def put(database, run_id, **columns):
    with database.write() as connection:
        connection.execute(update(tables.runs).where(tables.runs.c.id == run_id).values(columns))
    return run_id


def add_sweep(database, seeds, iterations=30):
    with database.write() as connection:
        return sweeps.add(connection, Sweep.parse(small_world(iterations) | {"sweep": {"seeds": seeds}}), "owner")


def claim(database, slot="a/0", abilities=ABLE, seconds=600, staying=None):
    with database.write() as connection:
        return Queue(leases.worker_of(slot), abilities, seconds).claim(connection, slot, staying)


def lease_of(row):
    return leases.Lease(row.id, row.fence)


def stored(database, run_id):
    return StoredRun.get(database, run_id)


def next_commit(database, row):
    """The arguments with which the holder of `row` would commit its next iteration."""
    run = stored(database, row.id)
    experiment = run.spec.problem.experiment(run.spec)
    if run.state:
        experiment.restore(run.state)
    block = experiment.advance(Evaluator(1), 0)
    return lease_of(row), experiment, block, pack(experiment.save()), 0.1


def commit(database, arguments):
    with database.write() as connection:
        progress.commit(connection, *arguments)
