"""Runs of any size, put straight into a store, for tests and benchmarks."""

from functools import cache
from itertools import islice

import numpy as np
from sqlalchemy import insert, update

import elude
from elude.core.contracts import Block
from elude.core.state import pack
from elude_store import runs, tables
from elude_store.scheduling import progress
from tests.specs import small_world

REAL = 1000
LEFT = 10


@cache
def _real():
    return elude.run(small_world(REAL), threads=1)


def iterations_for(megabytes):
    return max(1, round(megabytes * 1e6 / (8 * len(_real().column_names)) / REAL)) * REAL


def archive_events(count, iterations, weights):
    """Stores, each with so many weights, and the evictions that they cause."""
    values = np.random.default_rng(1).random(weights).tolist()
    for number in range(1, count + 1):
        entry = number // 2 + 1
        stored = {"kind": "archive_store", "entry": entry, "slot": entry % 5 + 1, "fitness": 0.5, "weights": values}
        details = stored if number % 2 else {"kind": "archive_evict", "entry": entry - 5}
        yield details | {"id": number, "iteration": 1 + (number - 1) * iterations // count}


def add_run(database, iterations, events=(), **world):
    """A real run's rows, repeated, with `LEFT` iterations to go. Resuming it lets a slot finish it."""
    real, events, count = _real(), iter(events), 0
    rows = np.column_stack([real.metrics[name] for name in real.column_names])
    with database.write(durable=False) as connection:
        run_id = runs.add(connection, elude.Spec.parse(small_world(iterations + LEFT, **world)), "owner").id
        for done in range(0, iterations, 10 * REAL):
            part = np.resize(rows, (min(10 * REAL, iterations - done), rows.shape[1]))
            strategies = {done + 10 * n: real.strategies[REAL] for n in range(1, len(part) // 10 + 1)}
            progress.store_block(connection, run_id, Block(done + 1, part, [], strategies), None)
        while batch := list(islice(events, 1000)):
            progress.store_block(connection, run_id, Block(1, rows[:0], batch), None)
            count += len(batch)
        state = real.state | {"iteration": iterations, "event_count": count}
        connection.execute(insert(tables.checkpoints).values(run_id=run_id, data=pack(state)))
        values = {"iteration": iterations, "column_names": real.column_names, "status": "paused", "turn": None}
        connection.execute(update(tables.runs).where(tables.runs.c.id == run_id).values(values))
    return run_id


def add_large_specs(database, count, values):
    """Paused runs whose specs each hold about so many weights."""
    spec = _real().spec.to_dict()
    strategy = _real().strategies[REAL].tolist()
    spec["learner"]["archive"]["strategies"] = [strategy] * (values // len(strategy))
    paused = {"status": "paused", "turn": None, "created": 1e9}
    with database.write(durable=False) as connection:
        runs.add_rows(connection, (runs.new_row(spec, REAL, "owner") | paused for _ in range(count)))
