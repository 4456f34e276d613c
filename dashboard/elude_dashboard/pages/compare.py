"""Hand-picked runs side by side."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from fastapi import APIRouter, Request, Response

from elude.core.charts import Chart, Series
from elude.core.contracts import Floats, Json
from elude.core.metrics import Metrics
from elude.core.phases import Span
from elude.figures import View, overlay_figure, to_json
from elude.figures.studies import Shown, charts
from elude.figures.sweeps import curves_figure
from elude.spec import yaml_text
from elude.spec.labels import as_text
from elude.statistics.study import Comparison, evaluations_of
from elude_api.access import ComparedRuns, Visitor
from elude_api.attachments import file_name
from elude_api.jobs.computing import InTurn
from elude_api.routes.results import TheShown
from elude_api.service import TheService
from elude_dashboard.cache import Cache
from elude_dashboard.comparison import MOST_INSTANCES, end_of, study_parts
from elude_dashboard.rendering import fragment
from elude_dashboard.routing import PageRoute, page
from elude_dashboard.views import Since, cache_key, json_view, length_of
from elude_store.records import StoredRun
from elude_store.runs import ENDED

router = APIRouter(route_class=PageRoute)

LONGEST_SETTING = 1000
Mode = Literal["bands", "runs"] | None

_views: Cache[bytes] = Cache(size=16)


@router.get("/compare")
def compare_page(runs: ComparedRuns, caller: Visitor, request: Request) -> Response:
    can_share = all(caller.may_change(run.row.owner) for run in runs)
    ids = [run.row.id for run in runs]
    return page(request, "compare.html", can_share=can_share, ids=ids, shared_sweep=caller.sweep_id)


@router.get("/views/compare")
def compare_view(
    _: InTurn,
    runs: ComparedRuns,
    service: TheService,
    request: Request,
    shown: TheShown,
    mode: Mode = None,
    since: Since = None,
) -> Response:
    waiting = tuple(service.waiting(run.row) for run in runs)
    asked = len(set(request.query_params["runs"].split(",")) - {""})
    key = (tuple((cache_key(run.row), run.row.name) for run in runs), waiting, asked, shown, mode)
    progress = [run.row.iteration for run in runs]
    return json_view(_views.get(key, progress, lambda: to_json(_view(runs, waiting, asked, shown, mode))), since)


def _view(runs: Sequence[StoredRun], waiting: Sequence[str | None], asked: int, shown: Shown, mode: Mode) -> Json:
    study = Comparison(runs)
    groups = study.groups
    mode = mode or ("bands" if any(len(list(study.counted(cell))) > 1 for cell in range(len(groups))) else "runs")
    if mode == "runs":
        found, figures, length = _every_run(study, runs, shown)
    else:
        found = charts(study, shown, MOST_INSTANCES)
        figures, length = {name: curves_figure(each, view=shown.view) for name, each in found.items()}, end_of(found)
    if next(iter(found.values()))["by"] == "iteration":
        length = max(length_of(run.row) for run in runs)
    context, drawn = study_parts(study, shown, found, figures, length)
    context |= {"mode": mode, "runs": [run.row for run in runs], "waiting": waiting, "deleted": asked - len(runs)}
    context |= {"instances_drawn": "all"} if mode == "runs" else {}
    stored = {run.row.id: run.row.spec for run in runs}
    context["in_full"] = lambda cell, path: _in_full(stored[groups[cell].members[0].id], path)
    return {
        "live": any(run.row.status not in ENDED for run in runs),
        "file": file_name("comparison", runs[0].row.id, ""),
        "html": fragment("compare_parts.html", **context),
        "figures": drawn,
    }


def _every_run(study: Comparison, runs: Sequence[StoredRun], shown: Shown) -> tuple[Json, Json, int]:
    """The charts with a line for each run, their figures, and the most evaluations that a line reaches."""
    cells = study.cells_of(shown.instance)
    ids, names = (
        {member.id for cell in cells for member in study.groups[cell].members},
        Counter(run.row.name for run in runs),
    )
    labelled = {
        run.row.name + f" ({run.row.id[:6]})" * (names[run.row.name] > 1): run for run in runs if run.row.id in ids
    }
    found = {(each := study.chart(column, cells, shown.by))["column"]: each for column in shown.metrics}
    counted = next(iter(found.values()))["by"] == "evaluations"
    counts = {name: evaluations_of(run) for name, run in labelled.items() if counted and run.row.iteration}
    lines: dict[str, Metrics] = {name: run.metrics for name, run in labelled.items() if not counted or name in counts}
    figures = {column: _overlay(about, lines, counts, shown.view) for column, about in found.items()}
    return found, figures, int(max([1, *(np.fmax.reduce(each, initial=1) for each in counts.values())]))


def _in_full(spec: Json, path: str) -> str:
    """A setting as a spec writes it. A group knows a long one, such as phases or a map, only by a number."""
    value: Any = spec
    for step in path.split("."):
        value = value[int(step)] if isinstance(value, list) else (value or {}).get(step)
    text = yaml_text.write(value).rstrip() if value and isinstance(value, dict | list) else as_text(value)
    return text if len(text) <= LONGEST_SETTING else f"{text[:LONGEST_SETTING]}…"


def _overlay(about: Json, runs: dict[str, Metrics], counts: dict[str, Floats], view: View) -> Json:
    series = (Series(about["column"], about["label"]),)
    chart = Chart("runs", about["label"], series, about["y_label"], about["x_label"], about["y_range"], about["levels"])
    return overlay_figure(chart, runs, [Span(**span) for span in about["phases"]], view, counts)
