"""Giving Celery's tasks to a worker's slots, and settling what a slot leaves behind when it fails."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from sqlalchemy.exc import DBAPIError

from elude.core.errors import InputError
from elude.core.parallel.child import ChildError
from elude_store.database import Database
from elude_store.scheduling import leases
from elude_store.scheduling.queue import Queue
from elude_worker import maintenance
from elude_worker.broker import HELP, Broker
from elude_worker.slots import Setup, Slot

log = logging.getLogger(__name__)

STARTING_SECONDS = 5
"""A slot that takes longer to claim its run is no longer counted on to do so."""
IDLE_SECONDS = 120
"""After this, every idle slot but one gives its memory back."""


class _Unwanted(Exception):
    """A slot is deep in work on a run that has been cancelled, paused, deleted or taken from it."""


class Pool:
    def __init__(self, setup: Setup, database: Database, broker: Broker, on_rest: Callable[[], None]) -> None:
        """`on_rest` is called whenever a slot runs out of work."""
        self._on_rest = on_rest
        self._database, self._broker, self._pause = database, broker, setup.config.maintenance_seconds
        self._queue = Queue(setup.worker, setup.abilities, setup.config.lease_seconds)
        self._slots = [Slot(leases.slot_name(setup.worker, number), setup) for number in range(setup.slots)]
        self._lock = threading.Lock()
        self._free = list(self._slots)
        """The last is the warmest."""
        self._starting: dict[Slot, float] = {}
        self._helping: dict[Slot, str] = {}
        self._unbidden: set[Slot] = set()
        self._look_again = False
        self.stopping = threading.Event()
        self.trouble: str | None = None

    @property
    def helping(self) -> list[str]:
        return list(self._helping.values())

    def unbidden(self) -> int:
        """How many slots are at work without a message."""
        return len(self._unbidden)

    def warm_up(self) -> None:
        self._free[-1].start()

    def stop(self) -> None:
        self.stopping.set()
        for slot in self._slots:
            slot.kill()

    def take_turns(self) -> None:
        """The Celery task: a slot advances runs, slice by slice, for as long as any wait."""
        slots, more_wait = self._reserve(1)
        for slot in slots:
            if more_wait:
                self._broker.wake()
            self._do(slot, "take_turns")

    def help(self, run_id: str, fence: int, round_number: int) -> None:
        """The Celery subtask: a slot evaluates particles, for one slice, of a run that another slot holds."""
        with self._lock:
            if not self._free:
                return
            slot = self._free.pop()
            self._helping[slot] = run_id
        self._do(slot, "help", leases.Lease(run_id, fence), round_number)

    def look_for_work(self) -> None:
        """Starts on waiting runs without a message, so that no run depends on the broker."""
        for slot in self._reserve(len(self._slots))[0]:
            self._unbidden.add(slot)
            threading.Thread(target=self._do, args=(slot, "take_turns"), daemon=True).start()

    def shed_idle(self) -> None:
        with self._lock:
            for slot in self._free[:-1]:
                if time.monotonic() - slot.last_used > IDLE_SECONDS:
                    slot.close()

    def _reserve(self, most: int) -> tuple[list[Slot], bool]:
        """Free slots for waiting runs that no slot here is on its way to, and whether yet more runs wait."""
        with self._lock:
            waiting = 0
            if self._free and not self.stopping.is_set():
                with suppress(DBAPIError), self._database.read() as connection:  # maintenance reports it
                    waiting = self._queue.count(connection, len(self._slots) + 1)
            unserved = waiting - sum(time.monotonic() - since < STARTING_SECONDS for since in self._starting.values())
            slots = [self._free.pop() for _ in range(min(most, len(self._free), unserved))]
            self._starting |= dict.fromkeys(slots, time.monotonic())
            # A slot that was counted on may have looked at the queue a moment too early.
            self._look_again = not slots
            if len(self._free) == len(self._slots):
                self.trouble = None
            return slots, unserved > len(slots)

    def _do(self, slot: Slot, job: str, *arguments: Any) -> None:
        try:
            slot.call(job, arguments, partial(self._hear, slot))
        except (ChildError, InputError) as death:
            self._settle(slot, str(death))
        except _Unwanted:  # which has ended its process, and those of its plug-ins
            with suppress(OSError):  # its next job reports that
                slot.start()
            self._settle(slot, None)
            self._look_again = True
        finally:
            with self._lock:
                self._starting.pop(slot, None)
                self._unbidden.discard(slot)
                helped = self._helping.pop(slot, None)
                self._free.append(slot)
        self._broker.slot_freed()
        self._on_rest()
        if helped or self._look_again:
            self.look_for_work()

    def _hear(self, slot: Slot, news: str, *details: Any) -> None:
        match news:
            case "claimed":
                with self._lock:
                    self._starting.pop(slot, None)
                if self._look_again:
                    self.look_for_work()
            case "working":
                self.trouble = None
            case "invitation":
                self._broker.send(HELP, *details)
            case "unwanted":
                raise _Unwanted
            case "outage":
                self._note_trouble(f"it cannot write to the database ({details[0]})")
                self.stopping.wait(self._pause)
                self._settle(slot, None)

    def _settle(self, slot: Slot, death: str | None) -> None:
        """Requeues the slot's run as soon as the database allows. Only a death counts against the run."""
        held = leases.held_by_slot(slot.name)
        # Stopping kills slots too, and a signal that is meant for the whole worker may reach a slot first.
        while not self.stopping.wait(0.05):
            with suppress(DBAPIError):
                if death is None:
                    with self._database.write() as connection:
                        leases.give_up(connection, held)
                elif maintenance.take_back(self._database, held, death):
                    self._look_again = True
                else:
                    helped = self._helping.get(slot)
                    log.warning("%s is lost: %s", f"a helper of run {helped}" if helped else "a slot", death)
                    self.stopping.wait(self._pause)
                return
            self.stopping.wait(self._pause)

    def _note_trouble(self, trouble: str) -> None:
        if trouble != self.trouble:
            log.error("this worker is held up, and will keep trying: %s", trouble)
        self.trouble = trouble
