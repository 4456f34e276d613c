"""The workers, their load and the queue."""

from collections import Counter, defaultdict
from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from elude.core.version import ENGINE_VERSION
from elude_api.service import Service
from elude_api.views.times import moment
from elude_store.scheduling import leases, queue, workers


class HeldRun(BaseModel):
    id: str
    name: str


class WorkerView(BaseModel):
    name: str
    host: str
    pid: int
    slots: int
    busy: int
    runs: list[HeldRun]
    helping: list[str]
    """The run that each helping slot evaluates particles for."""
    version: str
    engine_version: int
    platform: str
    problems: list[str]
    learners: list[str]
    started: datetime
    trouble: str | None
    broker_error: str | None
    """Why it takes no messages at present, and so helps with no fan-out."""


class Blocked(BaseModel):
    runs: int
    reason: str


class QueueView(BaseModel):
    waiting: int
    """Runs that want a slot, those between two slices included."""
    running: int
    """Runs that are in a slot."""
    paused: int
    blocked: list[Blocked]
    """Those of the waiting runs that no worker can take."""


class Overview(BaseModel):
    broker: Literal["embedded", "redis"]
    broker_error: str | None
    database: Literal["sqlite", "postgres"]
    engine_version: int
    slots: int
    busy: int
    workers: list[WorkerView]
    queue: QueueView


def overview(service: Service) -> Overview:
    with service.database.read() as connection:
        roster, held = workers.live(connection), leases.held(connection)
        groups, statuses = queue.by_needs(connection), queue.by_status(connection)
    runs_of = defaultdict(list)
    for run in held:
        runs_of[leases.worker_of(run.worker)].append(HeldRun(id=run.id, name=run.name))
    views = [_view(worker, runs_of[worker.name]) for worker in roster]
    reasons: Counter[str | None] = Counter()
    for group in groups:
        reasons[service.why_none_takes(group)] += group.runs
    return Overview(
        broker="embedded" if service.worker else "redis",
        broker_error=service.broker.fault(),
        database="sqlite" if service.database.is_sqlite else "postgres",
        engine_version=ENGINE_VERSION,
        slots=sum(view.slots for view in views),
        busy=sum(view.busy for view in views),
        workers=views,
        queue=QueueView(
            waiting=reasons.total(),
            running=len(held),
            paused=statuses.get("paused", 0),
            blocked=[Blocked(runs=count, reason=reason) for reason, count in reasons.items() if reason],
        ),
    )


def _view(worker: workers.Worker, runs: list[HeldRun]) -> WorkerView:
    busy = min(worker.slots, len(runs) + len(worker.helping))
    kinds = {"problems": list(worker.problems), "learners": list(worker.learners)}
    return WorkerView.model_validate(
        worker._asdict() | kinds | {"runs": runs, "busy": busy, "started": moment(worker.started)}
    )
