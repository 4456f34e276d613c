"""What every request can reach."""

import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Annotated

from fastapi import Depends, Request
from sqlalchemy.exc import OperationalError

from elude_api.stream_hub import StreamHub
from elude_store import shares, tokens
from elude_store.database import Database
from elude_store.deleting import Reclaimer
from elude_store.describing import describe_earlier_runs
from elude_store.runs import ACTIVE, Run
from elude_store.scheduling import workers
from elude_worker import maintenance
from elude_worker.broker import Broker
from elude_worker.config import Config
from elude_worker.redis_broker import open_broker
from elude_worker.worker import Worker, open_database

ROSTER_SECONDS = 0.25


@dataclass
class Service:
    config: Config
    database: Database
    broker: Broker
    worker: Worker | None
    """The embedded worker, which there is unless ELUDE_BROKER_URL is set."""
    owner_token: str = field(repr=False)
    owner_fingerprint: str = field(repr=False)
    stream_hub: StreamHub = field(default_factory=StreamHub)
    stopping: threading.Event = field(default_factory=threading.Event)
    """Set when the server is told to stop. Open streams end on it, since they would otherwise hold the server up."""
    _roster: tuple[float, Sequence[workers.Worker]] = field(default=(0.0, ()), repr=False)

    @classmethod
    def open(cls, config: Config) -> "Service":
        broker, database = open_broker(config), open_database(config)
        with suppress(OperationalError):  # a server on a full disk must start, or nothing could be deleted
            describe_earlier_runs(database)
        stream_hub = StreamHub()
        worker = None if config.broker_url else Worker(config, database, broker, on_rest=stream_hub.rouse)
        owner_token = config.owner_token()
        fingerprint = tokens.fingerprint(owner_token)
        database.free(lambda connection: shares.adopt(connection, fingerprint))
        return cls(config, database, broker, worker, owner_token, fingerprint, stream_hub)

    @cached_property
    def reclaimer(self) -> Reclaimer:
        return Reclaimer(self.database)

    def start(self) -> None:
        maintenance.repeat(self.reclaimer, self.config.maintenance_seconds, self.stopping)
        if self.worker:
            self.worker.start()
        else:
            maintenance.repeat(
                partial(maintenance.take_back_overdue, self.database), self.config.maintenance_seconds, self.stopping
            )

    def stop(self) -> None:
        self.stopping.set()
        if self.worker:
            self.worker.stop()

    def waiting(self, run: Run) -> str | None:
        """Why no worker can take the run, if that is so. Cheap enough to ask for every row of a list."""
        return self.why_none_takes(run) if run.status in ACTIVE else None

    def why_none_takes(self, run: Run) -> str | None:
        if self.worker and self.worker.trouble:  # which it may have been unable to put on the roster
            return workers.held_up_by(self.worker.trouble)
        if self.worker and not self.worker.abilities.objection(run):
            return None
        if time.monotonic() > self._roster[0]:
            with self.database.read() as connection:
                self._roster = (time.monotonic() + ROSTER_SECONDS, workers.live(connection))
        return workers.why_none_takes(run, self._roster[1])


async def _service_of(request: Request) -> Service:
    return request.app.state.service


TheService = Annotated[Service, Depends(_service_of)]
