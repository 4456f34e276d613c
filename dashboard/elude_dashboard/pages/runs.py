"""The list of runs."""

from typing import Annotated, Literal, get_args

from fastapi import APIRouter, Query, Request, Response

from elude import kinds
from elude.core.contracts import Json
from elude_api.access import Reader, allows
from elude_api.service import TheService
from elude_api.views.runs import RunView
from elude_dashboard.pager import PageNumber, Pager, Words
from elude_dashboard.routing import PageRoute, page
from elude_dashboard.sparklines import sparkline
from elude_store import runs
from elude_store.records import StoredRun
from elude_store.scheduling.control import Change

router = APIRouter(route_class=PageRoute)

CHANGES: tuple[Change, ...] = ("cancel", "delete")


@router.get("/")
def run_list(
    caller: Reader,
    service: TheService,
    request: Request,
    search: Words = "",
    status: runs.Status | None = None,
    tag: Words = "",
    problem: Words = "",
    learner: Words = "",
    owner: Words = "",
    sweep: Words = "",
    alone: bool = False,
    waiting: bool = False,
    selected: Annotated[str, Query(pattern="^[0-9a-z,]*$", max_length=60_000)] = "",
    sort: runs.SortKey = "created",
    order: Literal["asc", "desc"] = "desc",
    number: PageNumber = 1,
) -> Response:
    wanted = runs.Filter(search, status, tag, problem, learner, owner, sweep, alone, waiting)
    with service.database.read() as connection:
        pager = Pager(number, runs.count(connection, wanted))
        rows = runs.find(connection, wanted, sort, order == "desc", pager.size, pager.offset)
        known: Json = dict.fromkeys(filter(None, selected.split(",")))  # those that are gone stay None
        for row in [*rows, *runs.with_ids(connection, list(known))]:
            known[row.id] = {"name": row.name, "changes": [each for each in CHANGES if allows(caller, row, each)]}
    return page(
        request,
        "runs.html",
        rows=[(RunView.of(row, service), sparkline(StoredRun(service.database, row))) for row in rows],
        choices={"status": get_args(runs.Status), "problem": kinds.problems.names(), "learner": kinds.learners.names()},
        filtered=bool(wanted.conditions()),
        known=known,
        alone=alone,
        pager=pager,
        sort=sort,
        order=order,
    )
