"""How a sweep looks in JSON. The models document the answers, which are too large to pass through them."""

from collections import Counter
from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel

from elude.core.contracts import Json
from elude.spec.labels import Scalar
from elude.spec.sweeps.plan import status_of
from elude.statistics.study import Axis
from elude_api.service import Service
from elude_api.views.times import moment
from elude_store.runs import Status
from elude_store.sweep_records import MEMBER_FIELDS, StoredSweep
from elude_store.sweeps import SweepRow


class SweepProgress(BaseModel):
    id: str
    name: str
    tags: list[str]
    owner: str
    created: datetime
    status: Status
    counts: dict[str, int]
    """Members by status."""
    reused: int
    """How many have a copy of an equal run's results."""
    progress: float
    seconds_left: float | None


class SweepStatus(SweepProgress):
    waiting: str | None
    """Why no worker can take its next member, if that is so."""


class Estimate(BaseModel):
    """Where `never` is above 0, a null mean, median or interquartile mean is infinite."""

    n: int
    never: int
    mean: float | None
    low: float | None
    high: float | None
    median: float | None
    iqm: float | None


class TableRow(BaseModel):
    cell: int
    label: str
    instance: str
    learner: str
    settings: dict[str, Scalar]
    runs: int
    n: int
    failed: int
    rank: int | None
    verdict: str
    measures: dict[str, Estimate]


class Comparison(BaseModel):
    a: int
    b: int
    p: float
    p_holm: float
    pairs: int
    effect: float
    size: str
    significant: bool
    verdict: str


class MeasureName(BaseModel):
    name: str
    label: str
    better: Literal["lower", "higher"]


class Record(BaseModel):
    wins: int
    ties: int
    losses: int


class RankedLearner(Record):
    learner: str
    rank: float


class PairOfLearners(Record):
    a: str
    b: str


class Overall(BaseModel):
    instances: list[str]
    left_out: list[str]
    learners: list[RankedLearner]
    pairs: list[PairOfLearners]
    statistic: float
    p: float
    critical_difference: float
    groups: list[tuple[int, int]]


class Analysis(BaseModel):
    measures: list[MeasureName]
    measure: str | None
    axes: list[str]
    table: list[TableRow]
    comparisons: list[Comparison]
    verdict: str
    overall: Overall | None


class SweepTable(SweepStatus, Analysis):
    pass


class MemberView(BaseModel):
    id: str
    cell: int
    seed: int
    status: Status
    digest: str | None
    error: str | None


class SweepView(SweepTable):
    spec: dict[str, Any]
    seeds: list[int]
    runs: list[str]
    members: list[MemberView]


class Curve(BaseModel):
    cell: int
    label: str
    iteration: list[int]
    evaluations: list[int] | None = None
    mean: list[float | None]
    low: list[float | None]
    high: list[float | None]
    n: list[int]


class SweepCurves(BaseModel):
    column: str
    label: str
    instance: str | None
    by: Axis
    x_label: str
    y_label: str
    y_range: tuple[float, float] | None
    levels: dict[str, float]
    columns: list[dict[str, str]]
    phases: list[dict[str, Any]]
    curves: list[Curve]


def progress_of(row: SweepRow, progress: Json) -> Json:
    named = {"id": row.id, "name": row.name, "tags": row.tags, "owner": row.owner, "created": moment(row.created)}
    return named | progress


def state_of(sweep: StoredSweep, service: Service | None = None) -> Json:
    waiting = service.waiting(member) if service and (member := sweep.next_member) else None
    return progress_of(sweep.row, sweep.progress) | {"waiting": waiting} | ({"seconds_left": None} if waiting else {})


def table_of(sweep: StoredSweep, measure: str | None = None, service: Service | None = None) -> Json:
    """Runs may finish between two reads, so its counts are of the very members that the table rests on."""
    earlier = state_of(sweep, service)
    counts = dict(Counter(member.status for member in sweep.members))
    return earlier | {"counts": counts, "status": status_of(counts)} | sweep.analysis(measure)


def whole(sweep: StoredSweep, measure: str | None = None, service: Service | None = None) -> Json:
    return table_of(sweep, measure, service) | {
        "spec": sweep.spec,
        "seeds": list(dict.fromkeys(member.seed for member in sweep.members)),
        "runs": [member.id for member in sweep.members],
        "members": [dict(zip(MEMBER_FIELDS, member, strict=True)) for member in sweep.members],
    }
