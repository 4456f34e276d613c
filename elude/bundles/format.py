"""What a bundle holds: `bundle.json`, and in `runs/ID/` each run's files. None is code, and none is ever unpacked."""

from typing import Annotated, Any, Final, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from elude.settings import MAX_ITERATIONS, Settings, Text
from elude.spec.model import FIRST_VERSIONS
from elude.statistics.labels import Scalar
from elude.sweeps.settings import MAX_RUNS

FORMAT: Final = "elude-bundle"
VERSION: Final = 2
"""Rises whenever an older reader would misread a bundle."""

MiB, GiB = 2**20, 2**30
MAX_BYTES = 4 * GiB
MAX_UNPACKED_BYTES = 8 * GiB
MAX_RUN_BYTES = 2 * GiB

MANIFEST = "bundle.json"
MAX_MANIFEST_BYTES = 16 * MiB
RUN_FILES = {
    "run.json": 16 * MiB,
    "metrics.npy": MAX_RUN_BYTES,
    "events.jsonl": 512 * MiB,
    "strategy_iterations.npy": 128 * MiB,
    "strategies.npy": MAX_RUN_BYTES,
    "checkpoint.npz": 512 * MiB,
}
"""Each run's files, and the most that each may unpack to."""

RunId = Annotated[str, StringConstraints(pattern=r"^[abcdf][0-9a-f]{11}$")]
SweepId = Annotated[str, StringConstraints(pattern=r"^s[0-9a-f]{11}$")]
Role = Annotated[str, StringConstraints(pattern=r"^(problem|learner)$")]
Words = Annotated[str, StringConstraints(max_length=4000), Text]
Seconds = Annotated[float, Field(ge=0, le=1e11)]
Count = Annotated[int, Field(ge=0, lt=2**31)]


class RunFacts(Settings):
    """`run.json`."""

    id: RunId
    name: Words | None = None
    owner: Words
    created: Seconds
    started: Seconds | None = None
    ended: Seconds | None = None
    seconds: Seconds = 0
    status: Literal["queued", "running", "paused", "finished", "failed", "cancelled"]
    error: Words | None = None
    iteration: int = Field(ge=0, le=MAX_ITERATIONS)
    iterations: Count
    engine_version: Count
    versions: dict[Role, Count] = Field(FIRST_VERSIONS, min_length=2)
    platform: Words | None
    digest: Words | None
    columns: list[Annotated[str, StringConstraints(pattern=r"^[^\x00]{1,200}$")]] = Field(max_length=100_000)
    summary: dict[str, Any] | None
    spec: dict[str, Any]
    description: dict[str, Any] | None = None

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


class CellFacts(Settings):
    label: str
    name: str
    settings: dict[str, Scalar]


class SweepFacts(Settings):
    id: SweepId
    name: Words
    owner: Words
    created: Seconds
    spec: dict[str, Any]
    cells: list[CellFacts] = Field(min_length=1, max_length=MAX_RUNS)


class Manifest(Settings):
    """`bundle.json`."""

    format: Literal["elude-bundle"] = FORMAT
    version: Literal[1, 2] = VERSION
    sweep: SweepFacts | None = None
    runs: list[RunId] = Field(min_length=1, max_length=MAX_RUNS)
    """A sweep's members come one seed after another, each time in the order of the cells."""

    @model_validator(mode="after")
    def _whole(self) -> Self:
        if len(set(self.runs)) < len(self.runs):
            raise ValueError("it lists a run twice")
        if self.sweep and len(self.runs) % len(self.sweep.cells):
            raise ValueError("some of the sweep's runs are missing")
        return self


def path_of(run_id: str, name: str) -> str:
    return f"runs/{run_id}/{name}"
