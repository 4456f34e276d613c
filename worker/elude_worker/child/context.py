"""What all of a slot's work can reach."""

from collections.abc import Callable
from functools import cached_property

from redis import Redis

from elude_store.scheduling.queue import Queue
from elude_worker.redis_client import connect
from elude_worker.slots import Setup


class SlotContext:
    """`tell` passes news to the worker's main process."""

    def __init__(self, name: str, setup: Setup, tell: Callable[..., None]) -> None:
        self.name, self.setup, self.config, self.tell = name, setup, setup.config, tell
        self.database = self.config.database(for_slot=True)
        self.queue = Queue(setup.worker, setup.abilities, self.config.lease_seconds)

    @cached_property
    def redis(self) -> Redis:
        assert self.config.broker_url
        return connect(self.config.broker_url.get_secret_value())

    def outlook(self) -> tuple[bool, int]:
        with self.database.read() as connection:
            return self.queue.outlook(connection)
