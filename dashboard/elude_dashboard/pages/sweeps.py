"""The list of sweeps, and one sweep as it fills in."""

from fastapi import APIRouter, Request, Response

from elude.core.contracts import Json
from elude.figures import View, to_json
from elude.figures.sweeps import curves_figure
from elude.spec import yaml_text
from elude_api.access import ReadableSweep, Reader, Visitor
from elude_api.service import TheService
from elude_api.views.sweeps import progress_of
from elude_dashboard.cache import Cache
from elude_dashboard.comparison import Choices, TheChoices, ranking
from elude_dashboard.pager import PageNumber, Pager
from elude_dashboard.rendering import fragment
from elude_dashboard.routing import PageRoute, page
from elude_dashboard.views import TheView, cards, json_view, points_for
from elude_store import sweeps
from elude_store.runs import ENDED
from elude_store.sweep_records import StoredSweep

router = APIRouter(route_class=PageRoute)

_views: Cache[bytes] = Cache(size=16)


@router.get("/sweeps")
def sweep_list(_: Reader, service: TheService, request: Request, number: PageNumber = 1) -> Response:
    with service.database.read() as connection:
        pager = Pager(number, sweeps.count(connection))
        listed = [progress_of(*each) for each in sweeps.find(connection, pager.size, pager.offset)]
    return page(request, "sweeps.html", sweeps=listed, pager=pager)


@router.get("/sweeps/{sweep_id}")
def sweep_page(sweep: ReadableSweep, caller: Visitor, request: Request) -> Response:
    return page(
        request,
        "sweep.html",
        can_change=caller.may_change(sweep.row.owner),
        sweep=progress_of(sweep.row, sweep.standing),
        spec=sweep.spec,
        spec_text=yaml_text.write(sweep.spec),
    )


@router.get("/views/sweeps/{sweep_id}")
def sweep_view(sweep: ReadableSweep, view: TheView, choices: TheChoices) -> Response:
    state = sweep.standing
    progress = (state["progress"], sorted(state["counts"].items()))
    key = (sweep.row.id, state["status"], None if state["status"] == "running" else str(progress), view, choices)
    return json_view(_views.get(key, progress, lambda: to_json(_view(sweep, view, choices))))


def _view(sweep: StoredSweep, view: View, choices: Choices) -> Json:
    found = [sweep.curves(column, (), points_for(view)) for column in choices.columns or [None]]
    figures = {each["column"]: curves_figure(each, view=view) for each in found}
    ends = [curve["iteration"][-1] for each in found for curve in each["curves"] if curve["iteration"]]
    length = max([1, *ends, *(span["last"] for span in found[0]["phases"])])
    context, heat_map = ranking(sweep.analysis(choices.measure), sweep.groups, choices)
    context |= {"offered": found[0]["columns"], "columns": list(figures), "drawn": len(found[0]["curves"])}
    context |= {"sweep": progress_of(sweep.row, sweep.standing)}
    context["failure"] = next((member for member in sweep.members if member.status == "failed"), None)
    return {
        "status": sweep.standing["status"],
        "live": sweep.standing["status"] not in ENDED,
        "html": fragment("sweep_parts.html", **context),
        "figures": cards(figures, length, wide=len(figures) == 1) + heat_map,
    }
