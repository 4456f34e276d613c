"""The process of `elude worker`."""

import threading
from pathlib import Path

from elude.core.errors import InputError
from elude.core.version import ENGINE_VERSION
from elude_cli.service.lifecycle import begin, end, log, on_stop_signal
from elude_worker.redis_broker import open_broker
from elude_worker.worker import Worker, open_database


def work(concurrency: int | None, plugin_files: list[Path]) -> None:
    config = begin(plugin_files)
    if not config.broker_url:
        raise InputError(
            "set ELUDE_BROKER_URL to the server's, such as redis://localhost:6379/0; "
            "a server without one runs its own worker"
        )
    config.concurrency = concurrency or config.concurrency
    broker = open_broker(config)
    # Not an error, since a server on this machine may yet start.
    if not config.database_url and not config.folder.database.exists():
        fix = "set ELUDE_DATABASE_URL, or on the server's own machine ELUDE_DATA, as the server has it"
        log.warning("no server has used %s, so this worker starts an empty database; %s", config.folder.path, fix)
    database = open_database(config)
    worker, stopping = Worker(config, database, broker), threading.Event()
    on_stop_signal(lambda *_: stopping.set())
    worker.start()
    facts = (worker.name, worker.slots, ENGINE_VERSION, database.place)
    log.info("worker %s is ready: %d slot(s), engine %d, database %s", *facts)
    # Python handles signals in this thread only, and an endless wait would miss one that another thread received.
    while not stopping.wait(0.2):
        continue
    end(worker.stop)
