"""A sweep's members, once they have run."""

from dataclasses import dataclass
from typing import Self

from elude.bundles.reading import SavedRun
from elude.runs.result import Result
from elude.statistics.measures import Measures
from elude.statistics.table import Member


@dataclass(frozen=True, slots=True, kw_only=True)
class Outcome(Member):
    """What stays in memory of a member."""

    cell: int
    seed: int
    digest: str | None = None
    error: str | None = None
    saved_as: str = ""
    """Its name in the sweep's bundle, which holds the rest."""

    @classmethod
    def of(cls, run: Result | SavedRun, cell: int, saved_as: str = "") -> Self:
        seed = run.spec.seed
        name = run.id or local_id(cell, seed)
        if run.status != "finished":
            return cls(name, run.status, cell=cell, seed=seed, error=run.error, saved_as=saved_as)
        return cls(name, run.status, Measures.of(run), cell=cell, seed=seed, digest=run.digest, saved_as=saved_as)

    @classmethod
    def failed(cls, cell: int, seed: int, error: str) -> Self:
        return cls(local_id(cell, seed), "failed", cell=cell, seed=seed, error=error)


def local_id(cell: int, seed: int) -> str:
    return f"cell-{cell}-seed-{seed}"
