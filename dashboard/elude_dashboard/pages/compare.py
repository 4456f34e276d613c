"""Hand-picked runs side by side."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from fastapi import APIRouter, Request, Response

from elude.core.charts import Chart, Series
from elude.core.contracts import Floats, Json
from elude.core.metrics import Metrics
from elude.core.phases import Span
from elude.figures import View, overlay_figure, to_json
from elude.figures.sweeps import curves_figure
from elude.spec import yaml_text
from elude.spec.labels import as_text
from elude.statistics.curves import curves
from elude.statistics.grouping import group_runs
from elude.statistics.table import Group, analyse
from elude_api.access import ComparedRuns, Visitor
from elude_api.attachments import file_name
from elude_api.jobs.computing import InTurn
from elude_api.routes.results import TheView
from elude_api.service import TheService
from elude_dashboard.cache import Cache
from elude_dashboard.comparison import Choices, TheChoices, ranking
from elude_dashboard.rendering import fragment
from elude_dashboard.routing import PageRoute, page
from elude_dashboard.views import Since, cache_key, cards, json_view, length_of
from elude_store.records import StoredRun
from elude_store.runs import ENDED

router = APIRouter(route_class=PageRoute)

LONGEST_SETTING = 1000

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
    view: TheView,
    choices: TheChoices,
    since: Since = None,
) -> Response:
    waiting = tuple(service.waiting(run.row) for run in runs)
    asked = len(set(request.query_params["runs"].split(",")) - {""})
    key = (tuple((cache_key(run.row), run.row.name) for run in runs), waiting, asked, view, choices)
    progress = [run.row.iteration for run in runs]
    return json_view(_views.get(key, progress, lambda: to_json(_view(runs, waiting, asked, view, choices))), since)


def _view(runs: Sequence[StoredRun], waiting: Sequence[str | None], asked: int, view: View, choices: Choices) -> Json:
    groups = _named(group_runs(runs), runs)
    mode = choices.mode or ("bands" if any(len(_counted(group)) > 1 for group in groups) else "runs")
    # Two seeds of each group show whether its phases depend on the seed.
    examples = {run_id for group in groups for run_id in _counted(group)[:2]}
    described = [run.description for run in runs if run.row.id in examples]
    offered = curves(described, [])
    columns = choices.columns or (offered["column"],)
    metrics = {run.row.id: run.metrics for run in runs}

    figures = {}
    for column in columns:
        if mode == "runs":
            figures[column] = _overlay(curves(described, [], column), _labelled(runs, metrics), view)
        else:
            sources = [(cell, each.label, partial(_series, each, metrics)) for cell, each in enumerate(groups)]
            figures[column] = curves_figure(curves(described, sources, column, view.points), view=view)
    context, heat_map = ranking(analyse(groups, choices.measure), groups, choices)
    context |= {"offered": offered["columns"], "columns": columns, "mode": mode, "runs": [run.row for run in runs]}
    context |= {"waiting": waiting, "deleted": asked - len(runs)}
    stored = {run.row.id: run.row.spec for run in runs}
    context["in_full"] = lambda cell, path: _in_full(stored[groups[cell].members[0].id], path)
    return {
        "live": any(run.row.status not in ENDED for run in runs),
        "file": file_name("comparison", runs[0].row.id, ""),
        "html": fragment("compare_parts.html", **context),
        "figures": cards(figures, max(length_of(run.row) for run in runs), wide=len(figures) == 1) + heat_map,
    }


def _named(groups: list[Group], runs: Sequence[StoredRun]) -> list[Group]:
    """If each group's runs share a name that no other has, that says more than a list of settings."""
    names = {run.row.id: run.row.name for run in runs}
    own = [{names[member.id] for member in group.members} for group in groups]
    if any(len(each) > 1 for each in own) or len(set(names.values())) < len(groups):
        return groups
    return [replace(group, label=name) for group, (name,) in zip(groups, own, strict=True)]


def _in_full(spec: Json, path: str) -> str:
    """A setting as a spec writes it. A group knows a long one, such as phases or a map, only by a number."""
    value: Any = spec
    for step in path.split("."):
        value = value[int(step)] if isinstance(value, list) else (value or {}).get(step)
    text = yaml_text.write(value).rstrip() if value and isinstance(value, dict | list) else as_text(value)
    return text if len(text) <= LONGEST_SETTING else f"{text[:LONGEST_SETTING]}…"


def _counted(group: Group) -> list[str]:
    """A second run of the same seed is the same curve again, and would narrow the band."""
    return [member.id for member in group.members if member.status != "duplicate"]


def _series(group: Group, metrics: dict[str, Metrics], column: str) -> Iterator[Floats]:
    return (metrics[run_id][column] for run_id in _counted(group) if column in metrics[run_id])


def _labelled(runs: Sequence[StoredRun], metrics: dict[str, Metrics]) -> dict[str, Metrics]:
    names = Counter(run.row.name for run in runs)
    rows = (run.row for run in runs)
    return {row.name if names[row.name] == 1 else f"{row.name} ({row.id[:6]})": metrics[row.id] for row in rows}


def _overlay(about: Json, runs: dict[str, Metrics], view: View) -> Json:
    series = (Series(about["column"], about["label"]),)
    chart = Chart("runs", about["label"], series, about["y_label"], about["x_label"], about["y_range"], about["levels"])
    return overlay_figure(chart, runs, [Span(**span) for span in about["phases"]], view)
