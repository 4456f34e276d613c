"""Celery on Redis, which workers on any machine share."""

import ssl
import warnings
from collections.abc import Callable
from typing import Any

from celery import bootsteps
from celery.signals import task_postrun
from celery.worker.state import requests, reserved_requests, task_ready

from elude.core.errors import EludeError
from elude_worker import redis_client
from elude_worker.broker import Broker, MemoryBroker
from elude_worker.config import Config


class RedisBroker(Broker):
    def __init__(self, url: str) -> None:
        self._loop: Any = None
        self._client = redis_client.connect(url)
        if fault := self.fault():
            raise EludeError(fault)
        super().__init__(
            url.replace(";", "%3B"),  # to Celery, a semicolon would begin a second address
            "elude",
            broker_transport_options=redis_client.TIMEOUTS | {"max_retries": 0, "ack_emulation": False},
            broker_use_ssl=url.startswith("rediss") and {"ssl_cert_reqs": ssl.CERT_REQUIRED},
            broker_connection_max_retries=None,
        )

    def fault(self) -> str | None:
        return redis_client.fault_of(self._client)

    def slot_freed(self) -> None:
        """Celery's loop would otherwise find out up to a second later."""
        if self._loop:
            self._loop.call_soon(lambda: None)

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

        self.app.steps["consumer"].add(OnlyWhenFree)
        task_postrun.connect(ended, weak=False)
        warnings.filterwarnings("ignore", "(?s).*worker_cancel_long_running_tasks")  # it concerns late acks only
        super().consume(tasks, threads, taken)


def open_broker(config: Config) -> Broker:
    return RedisBroker(config.broker_url.get_secret_value()) if config.broker_url else MemoryBroker()
