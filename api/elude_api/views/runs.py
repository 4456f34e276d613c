"""How a run looks in JSON."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel

from elude_api.service import Service
from elude_api.views.times import moment
from elude_store.runs import ACTIVE, Run, Status, versions_of


class RunProgress(BaseModel):
    id: str
    name: str
    status: Status
    iteration: int
    iterations: int
    seconds: float
    """Time spent computing."""
    seconds_left: float | None
    waiting: str | None
    """Why no worker can take the run, if that is so."""
    digest: str | None
    reused: bool
    """Whether its results are a copy of an equal run's."""
    error: str | None

    @classmethod
    def fields_of(cls, row: Run, service: Service | None = None) -> dict[str, Any]:
        waiting = service and service.waiting(row)
        moving = row.status in ACTIVE and row.iteration and not waiting
        left = row.seconds / row.iteration * (row.iterations - row.iteration) if moving else None
        return dict(row._mapping) | {"seconds_left": left, "waiting": waiting}


class RunView(RunProgress):
    tags: list[str]
    notes: str
    owner: str
    sweep: str | None
    created: datetime
    started: datetime | None
    ended: datetime | None
    engine_version: int
    versions: dict[str, int]
    """Those of its `problem` and its `learner`."""
    sources: dict[str, str]
    """The hash of each kind that is outside code."""
    platform: str | None
    spec: dict[str, Any]
    summary: dict[str, Any] | None

    @classmethod
    def of(cls, row: Run, service: Service | None = None) -> "RunView":
        times = {name: moment(getattr(row, name)) for name in ("created", "started", "ended")}
        more = {"notes": row.spec["notes"], "sweep": row.sweep_id, "versions": versions_of(row)}
        return cls.model_validate(cls.fields_of(row, service) | times | more)
