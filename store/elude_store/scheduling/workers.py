"""The roster of live workers. It informs people and fan-out; no run's safety depends on it."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Row, delete, insert, select, update

from elude.core.contracts import Json
from elude_store.database import now
from elude_store.runs import Run
from elude_store.scheduling.abilities import Abilities
from elude_store.tables import workers

Worker = Row[Any]


def report(connection: Connection, worker: Json, seconds: float) -> None:
    """Lists a worker for `seconds` more."""
    alive = {"alive_until": now() + seconds}
    if not connection.execute(update(workers).where(workers.c.name == worker["name"]).values(alive), worker).rowcount:
        connection.execute(delete(workers).where(workers.c.alive_until < now() - 24 * 3600))
        connection.execute(insert(workers).values(alive | {"started": now()}), worker)


def remove(connection: Connection, name: str) -> None:
    connection.execute(delete(workers).where(workers.c.name == name))


def live(connection: Connection) -> Sequence[Worker]:
    return connection.execute(select(workers).where(workers.c.alive_until > now()).order_by(workers.c.started)).all()


def on_host(connection: Connection, host: str) -> Sequence[Worker]:
    return connection.execute(select(workers).where(workers.c.host == host)).all()


def abilities_of(worker: Worker) -> Abilities:
    return Abilities(worker.problems, worker.learners, worker.engine_version, worker.platform)


def why_none_takes(run: Run, roster: Sequence[Worker]) -> str | None:
    """A sentence, unless some worker can take the run when its turn comes."""
    if not roster:
        return "No worker is running. Start one with 'elude worker', on the same database and broker as the server."
    objections = [abilities_of(worker).objection(run) for worker in roster]
    able = [worker for worker, objection in zip(roster, objections, strict=True) if not objection]
    if not able:
        return f"Waiting for a worker {objections[-1]}."
    return held_up_by(able[0].trouble) if all(worker.trouble for worker in able) else None


def held_up_by(trouble: str) -> str:
    return f"The worker is held up: {trouble}. The run carries on by itself once that is put right."
