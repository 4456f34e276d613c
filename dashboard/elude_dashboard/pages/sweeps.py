"""The list of sweeps, and one sweep as it fills in."""

from functools import partial

from fastapi import APIRouter, Request, Response

from elude.core.contracts import Json
from elude.figures import to_json
from elude.figures.studies import Shown, charts
from elude.figures.sweeps import curves_figure
from elude_api.access import ReadableSweep, Reader, Visitor
from elude_api.attachments import file_name
from elude_api.jobs.computing import InTurn
from elude_api.routes.results import TheShown
from elude_api.service import Service, TheService
from elude_api.views.sweeps import progress_of, state_of, table_of
from elude_dashboard.cache import Cache
from elude_dashboard.comparison import MOST_INSTANCES, end_of, study_parts
from elude_dashboard.pager import PageNumber, Pager, Words
from elude_dashboard.rendering import fragment
from elude_dashboard.routing import PageRoute, page
from elude_dashboard.views import Since, json_view, spec_text
from elude_store import sweeps
from elude_store.runs import ACTIVE, ENDED
from elude_store.sweep_records import StoredSweep

router = APIRouter(route_class=PageRoute)

_views: Cache[bytes] = Cache(size=16)


@router.get("/sweeps")
def sweep_list(
    _: Reader, service: TheService, request: Request, search: Words = "", tag: Words = "", number: PageNumber = 1
) -> Response:
    with service.database.read() as connection:
        pager = Pager(number, sweeps.count(connection, search, tag))
        found = sweeps.find(connection, pager.size, pager.offset, search, tag)
    listed = []
    for row, state in found:
        member = StoredSweep(service.database, row).next_member if state["status"] in ACTIVE else None
        listed.append(progress_of(row, state) | {"waiting": member and service.waiting(member)})
    return page(request, "sweeps.html", sweeps=listed, pager=pager, filtered=bool(search or tag))


@router.get("/sweeps/{sweep_id}")
def sweep_page(sweep: ReadableSweep, caller: Visitor, service: TheService, request: Request) -> Response:
    can_change = caller.may_change(sweep.row.owner)
    return page(request, "sweep.html", can_change=can_change, sweep=state_of(sweep, service), **_spec(sweep))


@router.get("/views/sweeps/{sweep_id}")
def sweep_view(
    _: InTurn,
    sweep: ReadableSweep,
    caller: Visitor,
    service: TheService,
    shown: TheShown,
    since: Since = None,
) -> Response:
    state = state_of(sweep, service)
    progress = (state["progress"], *sorted(state["counts"].items()))
    settled = None if state["status"] == "running" and not state["waiting"] else progress
    key = (sweep.row.id, state["status"], state["waiting"], settled, spec_text(sweep.spec), shown)
    build = partial(_view, sweep, service, shown, caller.can_browse)
    return json_view(_views.get((key, caller.can_browse), progress, lambda: to_json(build())), since)


def _spec(sweep: StoredSweep) -> Json:
    return {"spec": sweep.spec, "spec_text": spec_text(sweep.spec)}


def _view(sweep: StoredSweep, service: Service, shown: Shown, can_browse: bool) -> Json:
    state, found = table_of(sweep, shown.measure, service), charts(sweep, shown, MOST_INSTANCES)
    figures = {name: curves_figure(each, view=shown.view) for name, each in found.items()}
    context, drawn = study_parts(sweep, shown, found, figures, end_of(found))
    context["drawn"] = len({curve["cell"] for each in found.values() for curve in each["curves"]})
    context["failure"] = next((member for member in sweep.members if member.status == "failed"), None)
    return {
        "status": state["status"],
        "waiting": state["waiting"],
        "live": state["status"] not in ENDED,
        "file": file_name(sweep.row.name, sweep.row.id, ""),
        "html": fragment("sweep_parts.html", sweep=state, can_browse=can_browse, **context, **_spec(sweep)),
        "figures": drawn,
    }
