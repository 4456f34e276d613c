"""Celery, on Redis or in memory. Messages are hints: one that is lost costs a second, and one too many, nothing."""

import logging
import os
import secrets
import threading
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any

from celery import Celery
from kombu.transport import memory

log = logging.getLogger(__name__)

TAKE_TURNS = "elude.take_turns"
"""A run may be waiting; the database says which."""
HELP = "elude.help"
"""A run would like its particles evaluated."""


def _celery_app(url: str, queue: str, **settings: Any) -> Celery:
    # These would override the settings below, and belong to whatever else the operator runs.
    for name in [name for name in os.environ if name.startswith("CELERY_")]:
        del os.environ[name]
    app = Celery("elude", broker=url, set_as_current=False)
    app.conf.update(
        accept_content=["json"],
        task_default_queue=queue,
        task_ignore_result=True,
        task_publish_retry=False,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        # With a prefetch limit, Celery's loop would hold messages back for up to two seconds.
        worker_prefetch_multiplier=0,
        **settings,
    )
    return app


class Broker:
    def __init__(self, url: str, queue: str, **settings: Any) -> None:
        self.app = _celery_app(url, queue, **settings)
        self._outbox: SimpleQueue[tuple[str, tuple[Any, ...]]] = SimpleQueue()
        self._wake_unsent = False
        self.consumer_fault: str | None = None
        """Why `consume` gets no messages at present, if so."""
        threading.Thread(target=self._publish, name="elude-publisher", daemon=True).start()

    def wake(self) -> None:
        """Says that a run may be waiting. Whoever hears it passes it on if more runs wait."""
        if not self._wake_unsent:
            self._wake_unsent = True
            self.send(TAKE_TURNS)

    def send(self, task: str, *arguments: Any) -> None:
        """Returns at once, whatever state the broker is in."""
        self._outbox.put((task, arguments))

    def _publish(self) -> None:
        while True:
            task, arguments = self._outbox.get()
            if task == TAKE_TURNS:
                self._wake_unsent = False
            try:
                self._deliver(task, arguments)
            except Exception as error:
                log.warning("the broker took no message (%s); workers find waiting runs without it", error)

    def _deliver(self, task: str, arguments: tuple[Any, ...]) -> None:
        self.app.send_task(task, arguments, ignore_result=True)

    def slot_freed(self) -> None:
        """Any thread may say that there is room for another message."""

    def fault(self) -> str | None:
        """Why the broker takes no messages, if it does not."""
        return None

    def consume(self, tasks: dict[str, Callable[..., None]], threads: int, taken: Callable[[], int]) -> None:
        """Runs tasks until the process ends. `taken` says how many slots are in use by other means than a message."""
        for name, task in tasks.items():
            self.app.task(task, name=name, shared=False, lazy=False)
        self.app.set_default()  # the pool's threads look tasks up in the default application
        quiet = {"without_heartbeat": True, "without_mingle": True, "without_gossip": True}
        self.app.WorkController(pool="threads", concurrency=threads, **quiet).start()


class MemoryBroker(Broker):
    """It reaches the threads of this process."""

    def __init__(self) -> None:
        self._sent = sent = threading.Semaphore(0)

        class Unpolled(memory.Transport):  # type: ignore[misc]
            def drain_events(self, connection: Any, timeout: float | None = None) -> None:
                if not sent.acquire(timeout=timeout):
                    raise TimeoutError
                super().drain_events(connection, timeout)

        super().__init__("memory://localhost/", secrets.token_hex(4), broker_transport=Unpolled)

    def _deliver(self, task: str, arguments: tuple[Any, ...]) -> None:
        super()._deliver(task, arguments)
        self._sent.release()
