"""How a server or a worker begins and ends."""

import logging
import os
import signal
import threading
from collections.abc import Callable
from pathlib import Path
from types import FrameType
from typing import NoReturn

from elude import plugins
from elude_store.database import in_one_line
from elude_worker.config import Config
from elude_worker.logs import start_logging
from elude_worker.slots import STOP_SIGNALS

log = logging.getLogger("elude_worker")

STOPPING_SECONDS = 0.7


def begin(plugin_files: list[Path]) -> Config:
    start_logging()
    config = Config.from_environment()
    plugins.isolate()
    plugins.load_files(plugin_files)
    return config


def on_stop_signal(handler: Callable[[int, FrameType | None], None]) -> None:
    for number in STOP_SIGNALS:
        signal.signal(number, handler)


def end(stop: Callable[[], None]) -> NoReturn:
    """If the database does not let `stop` hand runs back in time, their leases expire instead."""

    def attempt() -> None:
        try:
            stop()
        except Exception as error:
            log.warning("could not hand runs back; they carry on once their leases expire: %s", in_one_line(error))

    thread = threading.Thread(target=attempt, daemon=True)
    thread.start()
    thread.join(STOPPING_SECONDS)
    # An ordinary exit would wait for Celery's threads, and for requests that are still being answered.
    os._exit(0)
