"""Committing what a run has produced: all of it or none, and only under a lease that still holds."""

from typing import cast

from sqlalchemy import Connection, bindparam, insert, update

from elude.core.contracts import Block, Experiment, Json
from elude.core.version import PLATFORM
from elude.spec.model import Spec
from elude_store import blocks
from elude_store.database import now
from elude_store.scheduling import leases
from elude_store.scheduling.control import UNLEASED
from elude_store.tables import checkpoints, events, runs, strategies

_ADVANCED = {"seconds": runs.c.seconds + bindparam("spent"), "expiries": 0}
FINISHED = UNLEASED | {"status": "finished", "ended": now(), "expiries": 0}
_ADVANCE, _ADVANCE_AND_FINISH = leases.fenced(_ADVANCED), leases.fenced(_ADVANCED | FINISHED)
_FINISH = leases.fenced(FINISHED | {"iterations": runs.c.iteration})
_ADD_EVENTS, _ADD_STRATEGIES, _ADD_CHECKPOINT = insert(events), insert(strategies), insert(checkpoints)
_REPLACE_CHECKPOINT = update(checkpoints).where(checkpoints.c.run_id == bindparam("run"))


def commit(
    connection: Connection,
    lease: leases.Lease,
    experiment: Experiment,
    block: Block,
    checkpoint: bytes,
    seconds: float,
    outcome: Json | None = None,
    description: Json | None = None,
    origin: Json | None = None,
) -> None:
    """With an `outcome`, which holds `summary`, `digest` and `description`, the same statement finishes the run.

    `origin` holds its `identity` and its `sources`.
    """
    values: Json = {"iteration": block.last, "iterations": experiment.iterations} | (origin or {})
    if block.first == 1:
        values |= {"column_names": experiment.columns, "description": description}
        values |= {"platform": PLATFORM, "portable": cast(Spec, experiment.spec).portable}
    values |= outcome or {}
    leases.change(connection, lease, _ADVANCE_AND_FINISH if outcome else _ADVANCE, spent=seconds, **values)
    store_block(connection, lease.run_id, block, checkpoint)
    if block.first > 1:
        blocks.merge_tail(connection, lease.run_id, len(experiment.columns))


def store_block(connection: Connection, run_id: str, block: Block, checkpoint: bytes | None) -> None:
    blocks.append(connection, run_id, block.first, block.rows)
    if block.events:
        rows = [{"run_id": run_id, "id": e["id"], "iteration": e["iteration"], "data": e} for e in block.events]
        connection.execute(_ADD_EVENTS, rows)
    if block.strategies:
        rows = [
            {"run_id": run_id, "iteration": iteration, "data": strategy.astype(blocks.FLOAT).tobytes()}
            for iteration, strategy in block.strategies.items()
        ]
        connection.execute(_ADD_STRATEGIES, rows)
    if checkpoint is None:
        return
    if block.first == 1:
        connection.execute(_ADD_CHECKPOINT, {"run_id": run_id, "data": checkpoint})
    else:
        connection.execute(_REPLACE_CHECKPOINT, {"run": run_id, "data": checkpoint})


def finish(connection: Connection, lease: leases.Lease, width: int, outcome: Json) -> None:
    leases.change(connection, lease, _FINISH, **outcome)
    blocks.merge_tail(connection, lease.run_id, width, at_least=2)
