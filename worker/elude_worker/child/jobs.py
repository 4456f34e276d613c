"""Where a slot's process takes its jobs. `elude_worker.slots` is the other side."""

import signal
from typing import Any

from sqlalchemy.exc import DBAPIError

from elude.core.parallel.host import tell
from elude.plugins import isolate
from elude_store.database import in_one_line
from elude_worker.child.runner import Runner
from elude_worker.logs import start_logging
from elude_worker.slots import STOP_SIGNALS, Setup

_runners: dict[str, Runner] = {}


def do(name: str, setup: Setup, job: str, arguments: tuple[Any, ...]) -> None:
    runner = _runners.get(name) or _runners.setdefault(name, _set_up(name, setup))
    try:
        getattr(runner, job)(*arguments)
    except DBAPIError as error:
        runner.tell("outage", in_one_line(error))
    if not runner.database.is_sqlite:  # so an idle slot holds no connection, and none goes stale
        runner.database.engine.dispose()


def _set_up(name: str, setup: Setup) -> Runner:
    # Stopping is the main process's business. An ignored signal would stay ignored in whatever a plug-in starts.
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: None)
    start_logging()
    isolate()
    return Runner(name, setup, tell=lambda *news: tell(news))
