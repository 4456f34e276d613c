"""What a slot does: claim runs and keep their leases alive, or help with another slot's run."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import cache, lru_cache
from typing import cast

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from elude.core.search.problem import Problem
from elude_store.records import StoredRun
from elude_store.runs import Run
from elude_store.scheduling import leases
from elude_worker.child.context import SlotContext
from elude_worker.child.sharing import Sharing
from elude_worker.child.slices import run_slice
from elude_worker.fan_out import helping
from elude_worker.fan_out.chunks import Line
from elude_worker.slots import Setup

log = logging.getLogger(__name__)

WATCH_SECONDS = 0.2
QUIET_SECONDS = 0.5
"""Most runs commit sooner than this, and so learn by themselves that their lease is lost."""


class Runner(SlotContext):
    def __init__(self, name: str, setup: Setup, tell: Callable[..., None]) -> None:
        super().__init__(name, setup, tell)
        self._held: leases.Lease | None = None
        self._helped: leases.Lease | None = None
        self._last_look = 0.0
        """When the work itself last looked whether it is still wanted."""
        self._staying: str | None = None
        """The sweep whose short runs share the present slice."""
        self._slice_ends, self._carrying_on = 0.0, False
        # Once a job is enough, and a main process that has stopped reading then holds nothing up.
        self._tell_once = cache(tell)
        self._warm_problem = lru_cache(1)(self._load_problem)
        threading.Thread(target=self._watch, name="elude-lease", daemon=True).start()

    def take_turns(self) -> None:
        self._staying, following = None, None
        self._tell_once.cache_clear()
        while row := following or self._claim():
            self._tell_once("claimed")
            self._carrying_on = bool(row.sweep_id and row.sweep_id == self._staying)
            if not self._carrying_on:
                self._staying, self._slice_ends = row.sweep_id, time.monotonic() + self.config.slice_seconds
            following = self._work_on(StoredRun(self.database, row))

    def _claim(self) -> Run | None:
        if time.monotonic() >= self._slice_ends:
            self._staying = None
        with self.database.write(durable=False) as connection:
            return self.queue.claim(connection, self.name, self._staying)

    def _claim_sibling(self, connection: Connection) -> Run | None:
        if self._staying and time.monotonic() < self._slice_ends:
            return self.queue.claim_sibling(connection, self.name, self._staying)
        return None

    def _work_on(self, run: StoredRun) -> Run | None:
        """Gives the next run, if that has been claimed already."""
        if not (run.row.iteration or run.row.sweep_id):
            log.info("run %s started", run.row.id)
        self._last_look = time.monotonic()
        lease = self._held = leases.Lease(run.row.id, run.row.fence)
        following = None
        try:
            with closing(Sharing(self, run, lease)) as sharing:
                following = run_slice(run, lease, sharing, self._threads, self._claim_sibling)
        except leases.LeaseLost:
            log.info("run %s is no longer this worker's", run.row.id)
        finally:
            self._held = None
        self._tell_once("working")
        return following

    def _threads(self, has_committed: bool) -> int:
        """The run's share of the worker's cores, or 0 to end its slice, which goes on for as long as nothing waits."""
        self._last_look = time.monotonic()
        if has_committed:
            self._tell_once("working")
        elif self._carrying_on:  # one of many short runs, for which asking would cost more than it could gain
            return 1
        waiting, held_here = self.outlook()
        if waiting:
            return 0 if has_committed and time.monotonic() > self._slice_ends else 1
        return max(1, self.setup.slots // max(1, held_here))

    def _watch(self) -> None:
        """The work itself meets the same errors as this thread, and deals with them."""
        renewal_due = 0.0
        while True:
            time.sleep(min(WATCH_SECONDS, self.config.maintenance_seconds))
            with suppress(leases.LeaseLost, DBAPIError):
                self._quit_if_unwanted()
                if time.monotonic() >= renewal_due:
                    renewal_due = time.monotonic() + self.config.maintenance_seconds - WATCH_SECONDS
                    self._renew()

    def _renew(self) -> None:
        if lease := self._held:
            with self.database.write(durable=False) as connection:
                leases.renew(connection, lease, self.config.lease_seconds)

    def _quit_if_unwanted(self) -> None:
        """A compiled call cannot be interrupted, so the main process is asked to replace this one."""
        if (lease := self._held or self._helped) and time.monotonic() - self._last_look > QUIET_SECONDS:
            with self.database.read() as connection:
                lost = leases.is_superseded(connection, lease)
            if lost and lease is (self._held or self._helped):
                log.info("run %s is no longer this worker's, so its slot starts afresh", lease.run_id)
                self.tell("unwanted")

    def help(self, lease: leases.Lease, round_number: int) -> None:
        """Whatever goes wrong here costs only time: the run's own slot recomputes what does not come back."""

        def still_of_use() -> bool:
            self._last_look = time.monotonic()
            with self.database.read() as connection:
                return leases.holds(connection, lease) and not self.queue.outlook(connection)[0]

        line = Line(self.redis, lease.run_id, lease.fence)
        self._last_look, self._helped = time.monotonic(), lease
        try:
            if line.round() == round_number and still_of_use() and (problem := self._warm_problem(lease)):
                helping.serve(line, round_number, problem, self.name, still_of_use)
        except Exception as error:
            log.warning("a helper of run %s gave up: %s", lease.run_id, error)
        finally:
            self._helped = None

    def _load_problem(self, lease: leases.Lease) -> Problem | None:
        run = StoredRun.get(self.database, lease.run_id)
        if self.setup.abilities.objection(run.row) or run.version_differences():
            return None
        return helping.warmed(cast(Problem, run.spec.problem))
