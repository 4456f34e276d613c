"""One run, live."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, get_args

from fastapi import APIRouter, Request, Response

from elude.core.contracts import Json
from elude.core.controls import Controls
from elude.core.errors import EludeError
from elude.figures import View, to_json
from elude.figures.events import abridged
from elude.figures.runs import main_figure, run_pictures, side_figures
from elude.figures.tables import headline_measures, phase_table
from elude_api import bodies
from elude_api.access import ReadableRun, Visitor, allows
from elude_api.attachments import file_name
from elude_api.jobs import work
from elude_api.jobs.computing import Computing, InTurn
from elude_api.routes.results import Pixels, TheView
from elude_api.service import Service, TheService
from elude_api.views.runs import RunView
from elude_dashboard.cache import Cache
from elude_dashboard.rendering import fragment
from elude_dashboard.routing import PageRoute, page
from elude_dashboard.views import Since, cache_key, cards, json_view, length_of, spec_text
from elude_store.records import StoredRun
from elude_store.runs import Status
from elude_store.scheduling.control import Change

router = APIRouter(route_class=PageRoute)

MOST_PHASE_ROWS = 200
MOST_EVENTS_KEPT = 100_000

_views: Cache[bytes] = Cache(size=32, rest_seconds=1.5)
_summaries: Cache[dict[str, Any]] = Cache(size=32)
_event_lists: Cache[list[Json] | None] = Cache(size=1)
_latest_replays: Cache[bytes] = Cache(size=8, rest_seconds=2)


@router.get("/runs/{run_id}")
def run_page(_: InTurn, run: ReadableRun, caller: Visitor, service: TheService, request: Request) -> Response:
    return page(
        request,
        "run.html",
        can_change=caller.may_change(run.row.owner),
        when={
            change: " ".join(status for status in get_args(Status) if allows(caller, run.row, change, status))
            for change in get_args(Change)
        },
        sees_sweep=caller.can_browse or caller.sweep_id == run.row.sweep_id,
        controls=run.spec.problem.controls if run.spec.usable else Controls(),
        **_summary(run, service),
    )


@router.get("/views/runs/{run_id}")
def run_view(
    _: InTurn,
    run: ReadableRun,
    caller: Visitor,
    service: TheService,
    view: TheView,
    side_width: Pixels = 600,
    since: Since = None,
) -> Response:
    """The summary as HTML, and the figures."""
    side_view = replace(view, width=side_width)
    key = (cache_key(run.row), spec_text(run.row.spec), service.waiting(run.row), caller.can_browse, view, side_view)
    build = partial(_view, run, service, view, side_view, caller.can_browse)
    return json_view(_views.get(key, run.row.iteration, lambda: to_json(build())), since)


@router.get("/views/runs/{run_id}/replay")
def latest_replay(computer: Computing, run: ReadableRun) -> Response:
    """The replay that a page shows until its reader picks one, made once for all who watch."""
    frames = _latest_replays.get(
        cache_key(run.row), run.row.iteration, lambda: bodies.to_json(computer.call(work.replay, run.row.id, {}))
    )
    return json_view(frames)


def _events(run: StoredRun) -> Iterable[Json]:
    """A long run's are slow to read, so a zoom does not read them again unless they are too many to keep."""

    def unless_too_many() -> list[Json] | None:
        events = list(map(abridged, islice(run.events, MOST_EVENTS_KEPT + 1)))
        return events if len(events) <= MOST_EVENTS_KEPT else None

    kept = _event_lists.get((run.row.id, run.row.iteration), None, unless_too_many)
    return run.events if kept is None else kept


def _summary(run: StoredRun, service: Service) -> dict[str, Any]:
    return {"run": RunView.of(run.row, service), "spec_text": spec_text(run.row.spec)} | _summaries.get(
        cache_key(run.row), run.row.iteration, lambda: _measured(run)
    )


def _measured(run: StoredRun) -> dict[str, Any]:
    try:
        summary = run.summary
        measures = headline_measures(run.measures)
    except EludeError as error:  # its plug-in may be gone or faulty, and the rest of the page still serves
        summary, measures = {"warnings": [str(error)]}, []
    return {
        "measures": measures,
        "phases": phase_table(summary),
        "most_phases": MOST_PHASE_ROWS,
        "warnings": summary.get("warnings", []),
    }


def _view(run: StoredRun, service: Service, view: View, side_view: View, can_browse: bool) -> Json:
    about, row, events = run.description, run.row, _events(run)
    charts, metrics = about.charts, run.metrics
    figures = cards(main_figure(about, metrics, events, length_of(row), view), length_of(row))
    summary, tables = _summary(run, service), list[str]()
    if row.iteration:
        figures += cards(side_figures(about, metrics, events, row.iteration, side_view), length_of(row))
        try:
            figures += cards(run_pictures(run))
            tables += run.tables()
        except EludeError as error:  # a plug-in's faulty picture should not take the charts with it
            summary["warnings"] = [*summary["warnings"], str(error)]
    return {
        "status": row.status,
        "iteration": row.iteration,
        "iterations": row.iterations,
        "waiting": service.waiting(row),
        "columns": [series.column for series in charts[0].series if series.column in metrics],
        "html": fragment(
            "run_parts.html",
            can_browse=can_browse,
            tables=tables,
            has_strategies="held_out" in run.column_names,
            **summary,
        ),
        "figures": figures,
        "file": file_name(row.name, row.id, ""),
    }
