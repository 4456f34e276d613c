"""What an operator watches."""

from typing import get_args

from fastapi import APIRouter
from fastapi.responses import PlainTextResponse
from prometheus_client import CollectorRegistry, Gauge, Info, generate_latest

from elude.core.version import ENGINE_VERSION, VERSION
from elude_api.access import Reader
from elude_api.service import TheService
from elude_api.views.workers import Overview, overview
from elude_store.runs import Status
from elude_store.scheduling import queue

router = APIRouter(tags=["operations"])


@router.get("/api/workers")
def list_workers(_: Reader, service: TheService) -> Overview:
    """The live workers, what they are doing, and the queue."""
    return overview(service)


@router.get("/metrics", response_class=PlainTextResponse)
def prometheus_metrics(_: Reader, service: TheService) -> PlainTextResponse:
    """The whole service in Prometheus's text format. It is read from the database, so scrape one server only."""
    registry, now = CollectorRegistry(), overview(service)
    with service.database.read() as connection:
        statuses, (iterations, seconds, retried) = queue.by_status(connection), queue.totals(connection)
    broker_errors = [now.broker_error, *(worker.broker_error for worker in now.workers)]
    Info("elude", "Versions.", registry=registry).info({"version": VERSION, "engine_version": str(ENGINE_VERSION)})
    runs = Gauge("elude_runs", "Stored runs.", ["status"], registry=registry)
    for status in get_args(Status):
        runs.labels(status).set(statuses.get(status, 0))
    for name, meaning, value in (
        ("workers", "Live workers.", len(now.workers)),
        ("slots", "Slots of live workers.", now.slots),
        ("slots_busy", "Slots that hold a run or help one.", now.busy),
        ("queue_waiting", "Runs that want a slot.", now.queue.waiting),
        ("queue_blocked", "Waiting runs that no worker can take.", sum(group.runs for group in now.queue.blocked)),
        ("runs_retried", "Runs that lost a worker and have made no progress since.", retried),
        ("stored_iterations", "Iterations of all stored runs.", iterations),
        ("stored_compute_seconds", "Time spent computing all stored runs.", seconds),
        ("broker_up", "Whether the server and all workers can use the broker.", not any(broker_errors)),
    ):
        Gauge(f"elude_{name}", meaning, registry=registry).set(value)
    return PlainTextResponse(generate_latest(registry), media_type="text/plain; version=0.0.4; charset=utf-8")
