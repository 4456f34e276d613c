"""Writing a spec: presets, the form's schema, checking as one types, and the estimate."""

import json
from dataclasses import asdict
from functools import cache, partial
from hashlib import sha256
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool

from elude.core.contracts import Json
from elude.core.errors import EludeError, InputError, SpecError, suggest
from elude.core.parallel.child import Child
from elude.core.parallel.cores import usable_cores
from elude.running.earlier import with_earlier_runs
from elude.running.estimating import estimate_seconds
from elude.spec import yaml_text
from elude.spec.model import Spec
from elude.spec.reading import read_bytes, read_document
from elude.spec.schema import spec_schema
from elude.spec.sweeps.plan import Sweep, parse
from elude_api.access import Reader, Writer
from elude_api.bodies import Body
from elude_api.jobs.computing import Computer, Computing, InTurn
from elude_api.service import Service, TheService
from elude_dashboard.cache import Cache
from elude_dashboard.cloning import copy_of_run, copy_of_sweep
from elude_dashboard.rendering import duration
from elude_dashboard.routing import PageRoute, page
from elude_dashboard.typed import with_typed_read
from elude_store.records import StoredRun
from elude_store.sweep_records import StoredSweep

router = APIRouter(route_class=PageRoute)
schema_router = APIRouter(tags=["runs"])

PRESETS = Path(__file__).parent.parent / "presets"

_schema = cache(spec_schema)
_estimates: Cache[float] = Cache(size=256)


@cache
def presets() -> dict[str, Json]:
    """By their files' names, less the number that orders them. A preset's notes describe it."""
    return {path.stem.partition("-")[2]: read_document(path).data for path in sorted(PRESETS.glob("*.yaml"))}


@schema_router.get("/api/schema")
def get_schema(_: Reader) -> dict[str, Any]:
    """The JSON Schema of a spec, with every kind that is installed here."""
    return _schema()


@router.get("/new")
def new_page(
    _: Writer, service: TheService, request: Request, preset: str = "", run: str = "", sweep: str = ""
) -> Response:
    """Starts from a preset, or from a copy of a run or sweep."""
    if run:
        spec = copy_of_run(StoredRun.get(service.database, run).row.spec, _schema())
    elif sweep:
        spec = copy_of_sweep(StoredSweep.get(service.database, sweep).spec)
    else:
        preset = preset or next(iter(presets()))
        if preset not in presets():
            raise InputError(f"there is no preset '{preset[:100]}'; {suggest(preset, presets())}")
        spec = {key: value for key, value in presets()[preset].items() if key != "notes"}
    start = json.dumps({"spec": spec, "schema": _schema()})
    return page(request, "new.html", presets=presets(), preset=preset, start=start)


@router.post("/views/spec")
async def check_spec(_: Writer, _turn: InTurn, service: TheService, request: Request) -> Response:
    """A draft as data and as text, with its faults. A faulty draft is an ordinary answer here."""
    return Response(await run_in_threadpool(_checked, service, await request.body()), media_type="application/json")


def _checked(service: Service, raw: bytes) -> str:
    answer: Json = {"faults": []}
    try:
        document = read_bytes(raw)
        data = with_typed_read(document.data)
        yaml_text.check_size(data)
        answer |= {"spec": data, "text": yaml_text.write(data)}
        with document.naming_lines():
            planned = _planned(service, data)
        answer["runs"] = planned.size if isinstance(planned, Sweep) else 1
    except SpecError as error:
        answer["faults"] = [asdict(fault) | {"place": fault.place} for fault in error.faults]
    # YAML can hold NaN and JSON cannot; the form then shows it as the text that it was.
    return json.dumps(json.loads(json.dumps(answer, skipkeys=True), parse_constant=str))


@router.post("/views/estimate")
def estimate(_: Writer, computer: Computing, body: Body, service: TheService) -> dict[str, str]:
    planned = _planned(service, body.data)
    first = planned.cells[0].spec if isinstance(planned, Sweep) else planned
    try:
        seconds = _seconds(first, computer)
    except EludeError as error:
        return {"words": f"No estimate: {error}."}
    if not isinstance(planned, Sweep):
        return {"words": f"{_about(seconds)} on one core."}
    iterations = sum(cell.spec.problem.iterations for cell in planned.cells) * len(planned.seeds)
    seconds *= iterations / first.problem.iterations
    cores = min(usable_cores(), service.config.concurrency or planned.size, planned.size)
    return {"words": f"{_about(seconds / cores)} on {cores} of this machine's cores, judged by the first cell."}


def _about(seconds: float) -> str:
    return "Under a second" if seconds < 1 else f"About {duration(seconds)}"


def _planned(service: Service, data: Json) -> Spec | Sweep:
    return parse(with_earlier_runs(data, partial(StoredRun.get, service.database)))


def _seconds(spec: Spec, computer: Computer) -> float:
    def trial() -> float:
        return estimate_seconds(spec, computer.watched(Child("a trial")))

    settings = spec.to_dict()
    return _estimates.get(sha256(json.dumps([settings["problem"], settings["learner"]]).encode()).digest(), None, trial)
