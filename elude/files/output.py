"""The folder that `elude run --out` fills, and reading it back."""

import json
import os
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from elude.errors import InputError
from elude.files.packing import write_file
from elude.files.saved import RUN_FILE, RUNS_FOLDER, SWEEP_FILE, load_run, save_result
from elude.files.tabular import encode
from elude.runs.result import Result
from elude.statistics.table import as_columns
from elude.sweeps.members import Outcome, file_of, load_member, local_id
from elude.sweeps.plan import Sweep
from elude.sweeps.result import SweepResult

Folder = str | os.PathLike[str]

NEXT_RUNS_FOLDER = "next-runs"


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


def members_folder(out: Folder) -> Path:
    """Where a sweep saves its runs as they finish. An earlier sweep in `out` stays whole until this one has ended."""
    return Path(out, NEXT_RUNS_FOLDER if Path(out, SWEEP_FILE).expanduser().exists() else RUNS_FOLDER)


def write_sweep(result: SweepResult) -> None:
    """Describes a sweep whose runs are in `members_folder`, and puts it in the place of an earlier one."""
    out, described = result.folder.parent, result.to_dict()
    if result.folder != (runs := made_folder(out, RUNS_FOLDER)):
        (out / SWEEP_FILE).unlink(missing_ok=True)
        for member in result.runs.outcomes:
            file_of(member.id, result.folder).replace(file_of(member.id, runs))
        with suppress(OSError):  # it may hold other runs, of a sweep that did not end
            result.folder.rmdir()
        result.folder = runs
    write_json(out / SWEEP_FILE, described)
    write_file(encode([as_columns(result.table)], "csv"), out / "table.csv")


def write_json(path: Path, content: Any) -> None:
    write_file([json.dumps(content, indent=2).encode(), b"\n"], path)


def load_result(path: Folder) -> Any:
    """The `Result` or `SweepResult` in a folder that `elude run --out` wrote, or in a `.npz` or `sweep.json` of it."""
    path = Path(path).expanduser()
    file = sweep_file(path)
    return load_sweep(file) if file else load_run(path)


def sweep_file(path: Path) -> Path | None:
    """The description of the sweep that `path` stands for, if it stands for one."""
    if path.name == SWEEP_FILE and path.is_file():
        return path
    if (path / SWEEP_FILE).exists() and (path / RUN_FILE).exists():
        raise InputError(f"{path} holds both a run and a sweep; name {path / RUN_FILE} or {path / SWEEP_FILE}")
    return path / SWEEP_FILE if (path / SWEEP_FILE).exists() else None


def load_sweep(file: Path) -> SweepResult:
    runs = file.absolute().parent / RUNS_FOLDER
    try:
        described = json.loads(file.read_bytes())
        plan = Sweep.stored(described["spec"], [(row["label"], row["settings"]) for row in described["table"]])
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
    return Outcome.of(load_member(local_id(cell, seed), digest, runs), cell)
