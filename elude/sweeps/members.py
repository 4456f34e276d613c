"""A sweep's members, once they have run."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from elude.errors import InputError
from elude.files.saved import load_run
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
        return cls(name, result.status, Measures.of(result), cell=cell, seed=seed, digest=result.digest)

    @classmethod
    def failed(cls, cell: int, seed: int, error: str) -> Self:
        return cls(local_id(cell, seed), "failed", cell=cell, seed=seed, error=error)


def local_id(cell: int, seed: int) -> str:
    return f"cell-{cell}-seed-{seed}"


def file_of(member_id: str, folder: Path) -> Path:
    return folder / f"{member_id}.npz"


def load_member(member_id: str, digest: str | None, folder: Path) -> Result:
    if (result := load_run(file := file_of(member_id, folder))).digest != digest:
        raise InputError(f"{file} is no longer this sweep's run; a later sweep may have written over it")
    return result
