"""What a bundle holds: `bundle.json`, and in `runs/NAME/` each run's files. None of it is code."""

from typing import Annotated, Any, Final, Literal, Self

import orjson
from pydantic import AfterValidator, BaseModel, Field, StringConstraints, model_validator

from elude.core.settings import Text
from elude.core.version import ENGINE_VERSION
from elude.spec.description import Description
from elude.spec.identity import Sources
from elude.spec.labels import Scalar
from elude.spec.model import FIRST_VERSIONS, ROLES, Labels, Outline, Seed
from elude.spec.sweeps.cells import MAX_STORED_BYTES
from elude.spec.sweeps.settings import MAX_RUNS

FORMAT: Final = "elude-bundle"
VERSION: Final = 2
"""Rises whenever an older reader would misread a bundle. It ignores keys that it does not know."""

MANIFEST, RUNS_FOLDER = "bundle.json", "runs"
SWEEPS_FOLDER, REPLACED_FOLDER = "sweeps", "replaced"
RUN_FILES = ("run.json", "metrics.npy", "events.jsonl", "strategy_iterations.npy", "strategies.npy", "checkpoint.npz")
MAX_DEPTH = 64

MiB, GiB = 2**20, 2**30
# A valid spec can make a run of almost any size. So the limits are on what a small zip file may unpack to: each
# allowance grows with the bytes that the file really has, and `writing` never packs tighter than that.
ALLOWED_IN_ALL, GROWTH_IN_ALL = 8 * GiB, 256
ALLOWED_DOCUMENT, ALLOWED_CHECKPOINT, GROWTH_IN_MEMORY = 64 * MiB, 512 * MiB, 16
ALLOWED_TO_SUM_UP = 4 * GiB
BYTES_PER_VALUE, BYTES_PER_CONTAINER = 8, 64
"""About what a JSON value, and a list or an object, add to their text once they are parsed."""


def _shallow(data: dict[str, Any]) -> dict[str, Any]:
    level: list[Any] = [data]
    for _ in range(MAX_DEPTH):
        inner = (each.values() if isinstance(each, dict) else each for each in level)
        if not (level := [value for values in inner for value in values if isinstance(value, dict | list)]):
            return data
    raise ValueError(f"it is nested deeper than the limit of {MAX_DEPTH} levels")


def _whole_spec(data: dict[str, Any]) -> dict[str, Any]:
    """Its kinds need not be here."""
    outline = Outline.model_validate(data)
    blocks = {role: getattr(outline, role) for role in ROLES}
    if outline.seed is None or not all(isinstance(block.get("kind"), str) for block in blocks.values()):
        raise ValueError("its seed or a kind is missing")
    return outline.model_dump(exclude=set(ROLES)) | blocks


def _sweep_spec(data: dict[str, Any]) -> dict[str, Any]:
    Labels.model_validate({name: data[name] for name in Labels.model_fields if name in data})
    if not isinstance(data.get("sweep"), dict):
        raise ValueError("it has no sweep block")
    return data


RunId = Annotated[str, StringConstraints(pattern=r"^[abcdf][0-9a-f]{11}$")]
SweepId = Annotated[str, StringConstraints(pattern=r"^s[0-9a-f]{11}$")]
Role = Annotated[str, StringConstraints(pattern="^(problem|learner)$")]
Words = Annotated[str, StringConstraints(max_length=4000), Text]
Hash = Annotated[str, StringConstraints(pattern=r"^[\w-]{1,64}$")]
Seconds = Annotated[float, Field(ge=0, le=1e11)]
Count = Annotated[int, Field(ge=0, lt=2**31)]
Document = Annotated[dict[str, Any], AfterValidator(_shallow)]


class RunFacts(BaseModel):
    """`run.json`. A run that no server has seen has no id, owner or times."""

    id: RunId | None = None
    name: Words | None = None
    owner: Words = ""
    created: Seconds | None = None
    started: Seconds | None = None
    ended: Seconds | None = None
    seconds: Seconds = 0
    status: Literal["queued", "running", "paused", "finished", "failed", "cancelled"]
    error: Annotated[str, Text] | None = None
    iteration: Count
    iterations: Count
    engine_version: Count
    versions: dict[Role, Count] = Field(FIRST_VERSIONS, min_length=2)
    sources: dict[Annotated[str, StringConstraints(pattern=r"^\w{1,40}$")], Hash] = Field({}, max_length=20)
    platform: Words | None
    digest: Words | None
    columns: list[Annotated[str, StringConstraints(pattern=r"^[^\x00]*$")]]
    summary: Document | None
    spec: Annotated[Document, AfterValidator(_whole_spec)]
    description: Description | None = None
    size: int | None = None
    """In a folder, the bytes of the run's other files."""

    @classmethod
    def not_begun(cls, spec: dict[str, Any], iterations: int, versions: dict[str, int], sources: Sources) -> Self:
        nothing = {"iteration": 0, "platform": None, "digest": None, "summary": None, "columns": ["best"]}
        needs = {"engine_version": ENGINE_VERSION, "versions": versions, "sources": sources}
        return cls.model_validate({"status": "paused", "spec": spec, "iterations": iterations} | needs | nothing)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        finished = self.status == "finished"
        if len({"iteration", *self.columns}) <= len(self.columns) or not self.columns:
            raise ValueError("its columns are not distinct names")
        if self.iteration > self.iterations or not self.iterations or (finished and self.iteration < self.iterations):
            raise ValueError("its iterations do not fit its status")
        if finished != bool(self.digest) or finished != (self.summary is not None):
            raise ValueError("a run has a digest and a summary exactly when it has finished")
        return self


class CellFacts(BaseModel):
    label: str
    name: str
    settings: dict[str, Scalar]


class SweepFacts(BaseModel):
    id: SweepId | None = None
    name: Words
    owner: Words = ""
    created: Seconds | None = None
    spec: Annotated[Document, AfterValidator(_sweep_spec)]
    cells: list[CellFacts] = Field(min_length=1, max_length=MAX_RUNS)
    seeds: list[Seed] | None = Field(None, min_length=1)
    """Version 1 does not list them. There, all of a sweep's bundle's runs are members."""


class Manifest(BaseModel):
    """`bundle.json`."""

    format: Literal["elude-bundle"] = FORMAT
    version: Literal[1, 2] = VERSION
    sweep: SweepFacts | None = None
    runs: list[Annotated[str, StringConstraints(pattern=r"^[\w-]{1,64}$")]] = Field(
        min_length=1, max_length=MAX_RUNS + 1
    )
    """The names of their folders. A sweep's members come first: one seed after another, in the order of the cells."""
    planned: list[RunFacts] = Field([], max_length=MAX_RUNS)
    """From `--out`, a member of each cell before it has begun. It stands in for those that have no files yet."""

    @property
    def members(self) -> list[str]:
        if not self.sweep:
            return []
        return self.runs[: len(self.sweep.cells) * len(self.sweep.seeds)] if self.sweep.seeds else self.runs

    @property
    def single_runs(self) -> list[str]:
        return self.runs[len(self.members) :]

    @model_validator(mode="after")
    def _whole(self) -> Self:
        if self.sweep:
            seeds, rest = divmod(len(self.members), len(self.sweep.cells))
            if rest or seeds < len(self.sweep.seeds or ()):
                raise ValueError("some of the sweep's runs are missing")
            planned_bytes = sum(len(orjson.dumps(facts.spec)) for facts in self.planned) * seeds
            if self.planned and not (self.sweep.seeds and len(self.planned) == len(self.sweep.cells)):
                raise ValueError("its planned runs are not those of its cells")
            if planned_bytes > 2 * MAX_STORED_BYTES:
                raise ValueError("its planned runs are larger than a sweep's may be")
        return self


def path_of(run_name: str, file: str) -> str:
    return f"{RUNS_FOLDER}/{run_name}/{file}"


def unfinished_path_of(run_name: str) -> str:
    """In a folder from `--out`, the bundle of a run that has begun and not finished."""
    return f"{RUNS_FOLDER}/{run_name}.unfinished.zip"
