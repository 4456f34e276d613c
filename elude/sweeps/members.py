"""A sweep's members, once they have run."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from elude.runs.result import Result
from elude.statistics.measures import Measures
from elude.statistics.table import Member


@dataclass(frozen=True, slots=True, kw_only=True)
class Outcome(Member):
    """What stays in memory of a member. The rest of a finished one is in its file."""

    cell: int
    seed: int
    digest: str | None = None
    error: str | None = None

    @classmethod
    def of(cls, result: Result, cell: int) -> Self:
        seed = result.spec.seed
        name = result.id or local_id(cell, seed)
        if result.status != "finished":
            return cls(name, result.status, cell=cell, seed=seed, error=result.error)
        measures = Measures(result.spec.problem.measures(result.summary))
        return cls(name, result.status, measures, cell=cell, seed=seed, digest=result.digest)

    @classmethod
    def failed(cls, cell: int, seed: int, error: str) -> Self:
        return cls(local_id(cell, seed), "failed", cell=cell, seed=seed, error=error)


def local_id(cell: int, seed: int) -> str:
    return f"cell-{cell}-seed-{seed}"


def file_of(member_id: str, folder: Path) -> Path:
    return folder / f"{member_id}.npz"
