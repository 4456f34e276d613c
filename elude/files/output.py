"""The folder that `elude run --out` fills, and reading it back."""

import json
import os
import tempfile
from pathlib import Path
from typing import Any

from elude.errors import InputError
from elude.files.packing import write_file
from elude.files.saved import RUN_FILE, SWEEP_FILE, holds_sweep, load_run, save_result
from elude.files.tabular import encode
from elude.runs.result import Result
from elude.statistics.table import as_columns
from elude.sweeps.members import Outcome, file_of, local_id
from elude.sweeps.plan import Sweep
from elude.sweeps.result import SweepResult

Folder = str | os.PathLike[str]

RUNS_FOLDER = "runs"


def made_folder(*parts: Folder) -> Path:
    """Made before any work is done, so that a bad path costs none."""
    folder = Path(*parts).expanduser().absolute()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"cannot write to the folder {folder}: {error.strerror}") from None
    return folder


def write_run(result: Result, folder: Path) -> None:
    save_result(result, folder / RUN_FILE)
    write_json(folder / "run.json", result.to_dict())
    write_json(folder / "events.json", result.events)
    write_file(encode([result.metrics], "csv"), folder / "metrics.csv")


def write_sweep(result: SweepResult, folder: Path) -> None:
    write_json(folder / SWEEP_FILE, result.to_dict())
    write_file(encode([as_columns(result.table)], "csv"), folder / "table.csv")


def write_json(path: Path, content: Any) -> None:
    write_file([json.dumps(content, indent=2).encode(), b"\n"], path)


def load_result(path: Folder) -> Any:
    """The `Result` or `SweepResult` in a folder that `elude run --out` wrote, or the run in one of its `.npz` files."""
    path = Path(path).expanduser()
    return load_sweep(path) if holds_sweep(path) else load_run(path)


def load_sweep(folder: Path) -> SweepResult:
    file, runs = folder / SWEEP_FILE, folder.absolute() / RUNS_FOLDER
    try:
        described = json.loads(file.read_bytes())
        plan = Sweep.parse(described["spec"]).labelled((row["label"], row["settings"]) for row in described["table"])
        listed = zip(plan.places(), described["members"], strict=True)
        members = [_member(runs, *place, member["digest"], member["error"]) for place, member in listed]
    except InputError:
        raise
    except (ValueError, LookupError, TypeError):
        raise InputError(f"{file} does not describe a sweep's results; `elude run SPEC --out DIR` writes one") from None
    return SweepResult(plan, members, runs)


def _member(runs: Path, cell: int, seed: int, digest: str | None, error: str) -> Outcome:
    if not digest:
        return Outcome.failed(cell, seed, error)
    file = file_of(local_id(cell, seed), runs)
    if (outcome := Outcome.of(load_run(file), cell)).digest != digest:
        raise InputError(f"{file} is not the run that {SWEEP_FILE} lists; a later sweep may have written over it")
    return outcome
