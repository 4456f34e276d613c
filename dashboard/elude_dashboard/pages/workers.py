"""Who is working on what, and what waits."""

from fastapi import APIRouter, Request, Response

from elude_api.access import Reader
from elude_api.service import TheService
from elude_api.views.workers import overview
from elude_dashboard.routing import PageRoute, page
from elude_store import runs

router = APIRouter(route_class=PageRoute)

MOST_LISTED = 20


@router.get("/workers")
def workers_page(_: Reader, service: TheService, request: Request) -> Response:
    with service.database.read() as connection:
        unfinished = [
            row
            for status in ("running", "queued")
            for row in runs.find(connection, runs.Filter(status=status), descending=False, limit=MOST_LISTED)
        ]
    listed = [(row, service.waiting(row)) for row in unfinished[:MOST_LISTED]]
    return page(request, "workers.html", overview=overview(service), runs=listed)
