"""The list of runs."""

import math
from typing import Annotated, Literal, get_args

from fastapi import APIRouter, Query, Request, Response

from elude import kinds
from elude_api.access import Reader
from elude_api.service import TheService
from elude_api.views.runs import RunView
from elude_dashboard.glance import glance
from elude_dashboard.rendering import PageRoute, page
from elude_dashboard.rights import rights_of
from elude_store import runs
from elude_store.records import StoredRun

router = APIRouter(route_class=PageRoute)

PAGE_SIZE = 30
Words = Annotated[str, Query(max_length=500)]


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
    sort: runs.SortKey = "created",
    order: Literal["asc", "desc"] = "desc",
    number: Annotated[int, Query(alias="page", ge=1)] = 1,
) -> Response:
    wanted = runs.Filter(search, status, tag, problem, learner, owner, sweep, alone)
    with service.database.read() as connection:
        total = runs.count(connection, wanted)
        pages = max(1, math.ceil(total / PAGE_SIZE))
        number = min(number, pages)
        rows = runs.find(connection, wanted, sort, order == "desc", PAGE_SIZE, (number - 1) * PAGE_SIZE)
    return page(
        request,
        "runs.html",
        rights_of(caller),
        rows=[(RunView.of(row, service), glance(StoredRun(service.database, row))) for row in rows],
        choices={"status": get_args(runs.Status), "problem": kinds.problems.names(), "learner": kinds.learners.names()},
        filtered=bool(wanted.conditions()),
        alone=alone,
        total=total,
        number=number,
        pages=pages,
        sort=sort,
        order=order,
    )
