"""Celery on Redis, which workers on any machine share."""

import logging
import time
import warnings
from collections.abc import Callable
from typing import Any

from celery import bootsteps
from celery.signals import task_postrun
from celery.worker.consumer import Consumer
from celery.worker.state import requests, reserved_requests, task_ready
from kombu.transport import redis as transport

from elude_worker import redis_client
from elude_worker.broker import Broker, MemoryBroker
from elude_worker.config import Config

log = logging.getLogger(__name__)

CHECK_SECONDS = 1


def _transport(settings: dict[str, Any]) -> type:
    """Celery reads addresses in a way of its own, so it gets the settings that were checked instead."""

    class Channel(transport.Channel):  # type: ignore[misc]
        connection_class = settings.get("connection_class", transport.Channel.connection_class)

        def _connparams(self, asynchronous: bool = False) -> dict[str, Any]:
            usual = super()._connparams(asynchronous)
            return usual | settings | {"connection_class": usual["connection_class"]}

    return type("Transport", (transport.Transport,), {"Channel": Channel})


class RedisBroker(Broker):
    def __init__(self, url: str) -> None:
        self._loop: Any = None
        self._client = redis_client.connect(url)
        redis_client.check(self._client)
        super().__init__(
            "redis://set-by-the-transport.invalid",
            redis_client.QUEUE,
            broker_transport=_transport(redis_client.settings_of(url)),
            broker_transport_options={"max_retries": 0, "ack_emulation": False},
            broker_connection_retry_on_startup=True,
            worker_consumer=self._consumer(),
        )

    def fault(self) -> str | None:
        return redis_client.fault_of(self._client)

    def slot_freed(self) -> None:
        """Celery's loop would otherwise find out up to a second later."""
        if self._loop:
            self._loop.call_soon(lambda: None)

    def _note(self, fault: str | None) -> None:
        if fault and not self.consumer_fault:
            log.warning("this worker helps with no fan-out for now, and will keep trying: %s", fault)
        elif self.consumer_fault and not fault:
            log.info("this worker takes messages again")
        self.consumer_fault = fault

    def _watch(self) -> None:
        """Celery would wait for ever on a server that has frozen or vanished. This makes it connect anew."""
        self._note(self.fault())
        if self.consumer_fault:
            raise ConnectionError(self.consumer_fault)

    def _consumer(self) -> type:
        broker = self

        class Persistent(Consumer):  # type: ignore[misc]
            """Celery's own ends for good at any error but a lost connection."""

            def start(self) -> None:
                self.connection_errors = (Exception,)
                super().start()

            def ensure_connected(self, connection: Any) -> Any:
                while fault := broker.fault():
                    broker._note(fault)
                    time.sleep(CHECK_SECONDS)
                connection.connect()
                return connection

            def on_connection_error_before_connected(self, error: Exception) -> None:
                broker._note(broker.fault() or f"cannot take messages from Redis: {error}")
                time.sleep(CHECK_SECONDS)

            def on_connection_error_after_connected(self, error: Exception) -> None:
                super().on_connection_error_after_connected(error)
                self.on_connection_error_before_connected(error)

        return Persistent

    def consume(self, tasks: dict[str, Callable[..., None]], threads: int, taken: Callable[[], int]) -> None:
        broker = self

        def ended(task_id: str, **_: Any) -> None:
            if request := requests.get(task_id):
                task_ready(request)  # Celery would do so only after its loop had woken and looked
            self.slot_freed()

        class OnlyWhenFree(bootsteps.StartStopStep):  # type: ignore[misc]
            """Leaves messages to other workers while every slot here is busy."""

            requires = ("celery.worker.consumer.tasks:Tasks",)

            def start(self, consumer: Any) -> None:
                broker._loop = consumer.hub
                consumer.task_consumer.channel.qos.can_consume = lambda: len(reserved_requests) + taken() < threads
                consumer.timer.call_repeatedly(CHECK_SECONDS, broker._watch)  # Celery cancels it with the connection

        self.app.steps["consumer"].add(OnlyWhenFree)
        task_postrun.connect(ended, weak=False)
        warnings.filterwarnings("ignore", "(?s).*worker_cancel_long_running_tasks")  # it concerns late acks only
        super().consume(tasks, threads, taken)


def open_broker(config: Config) -> Broker:
    return RedisBroker(config.broker_url.get_secret_value()) if config.broker_url else MemoryBroker()
