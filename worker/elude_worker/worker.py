"""A worker's main process: it consumes Celery's messages, stays on the roster and makes up for faults."""

import logging
import os
import secrets
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict

from celery.utils.sysinfo import cpu_budget
from sqlalchemy.exc import DBAPIError

from elude import kinds
from elude.core.version import VERSION
from elude_store.database import Database, in_one_line
from elude_store.hosts import keep_to_this_host
from elude_store.migrations import migrate
from elude_store.scheduling import leases, queue, workers
from elude_store.scheduling.abilities import Abilities
from elude_worker import maintenance
from elude_worker.broker import HELP, TAKE_TURNS, Broker
from elude_worker.config import Config
from elude_worker.pool import Pool
from elude_worker.slots import Setup

log = logging.getLogger(__name__)


def open_database(config: Config) -> Database:
    """Connects, and brings the schema up to date."""
    if not config.database_url:
        config.folder.create()
    database = config.database()
    if database.is_sqlite:
        keep_to_this_host(database.path)
    migrate(database)
    return database


class Worker:
    def __init__(
        self, config: Config, database: Database, broker: Broker, on_rest: Callable[[], None] = lambda: None
    ) -> None:
        self.config, self.database, self.broker = config, database, broker
        self.name = f"{socket.gethostname()}-{os.getpid()}-{secrets.token_hex(2)}"
        self.slots = config.concurrency or cpu_budget().count
        self.abilities = Abilities(kinds.problems.versions(), kinds.learners.versions())
        self._pool = Pool(Setup(config, self.name, self.slots, self.abilities), database, broker, on_rest)
        self._unreported: str | None = None
        self._objections: set[str] = set()
        self._objections_due = 0.0

    @property
    def trouble(self) -> str | None:
        """Why it cannot work at present, if so."""
        return self._unreported or self._pool.trouble

    def start(self) -> None:
        with suppress(DBAPIError):  # maintenance reports it; on a full disk, stored runs can still be read
            maintenance.succeed_the_dead(self.database)
            self._report()
        self._pool.warm_up()
        tasks = {TAKE_TURNS: self._pool.take_turns, HELP: self._pool.help}
        arguments = (tasks, self.slots, self._pool.unbidden)
        threading.Thread(target=self.broker.consume, args=arguments, name="elude-consumer", daemon=True).start()
        maintenance.repeat(self._keep_up, self.config.maintenance_seconds, self._pool.stopping)

    def stop(self) -> None:
        """Hands runs back at their last checkpoint, without waiting for a generation to end."""
        self._pool.stop()
        with self.database.write(durable=False) as connection:
            leases.give_up(connection, leases.held_by_worker(self.name))
            workers.remove(connection, self.name)

    def _keep_up(self) -> None:
        self._report()
        maintenance.take_back_overdue(self.database)
        self._pool.look_for_work()
        self._pool.shed_idle()
        if self.config.heartbeat_file:
            self.config.heartbeat_file.touch()
        if time.monotonic() > self._objections_due:
            self._objections_due = time.monotonic() + self.config.lease_seconds
            self._say_what_it_leaves()

    def _report(self) -> None:
        identity = {"name": self.name, "host": socket.gethostname(), "pid": os.getpid(), "version": VERSION}
        load = {"slots": self.slots, "helping": self._pool.helping, "trouble": self._pool.trouble}
        load["broker_error"] = self.broker.consumer_fault
        try:
            with self.database.write(durable=False) as connection:
                workers.report(connection, identity | asdict(self.abilities) | load, self.config.lease_seconds)
        except DBAPIError as error:
            self._unreported = f"it cannot write to the database ({in_one_line(error)})"
            raise
        self._unreported = None

    def _say_what_it_leaves(self) -> None:
        with self.database.read() as connection:
            left = {why: run.id for run in queue.by_needs(connection) if (why := self.abilities.objection(run))}
        for why in left.keys() - self._objections:
            log.warning("run %s and any like it are left to a worker %s", left[why], why)
        self._objections = set(left)
