"""The folder that `elude run --out` fills."""

import json
import os
import tempfile
from pathlib import Path
from typing import Any

from elude.errors import InputError
from elude.files.saved import FILE_NAME, save_result
from elude.files.tabular import write_table
from elude.runs.result import Result
from elude.statistics.table import as_columns
from elude.sweeps.result import SweepResult

Folder = str | os.PathLike[str]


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
    save_result(result, folder / FILE_NAME)
    write_json(folder / "run.json", result.to_dict())
    write_json(folder / "events.json", result.events)
    write_table(result.metrics, folder / "metrics.csv")


def write_sweep(result: SweepResult, folder: Path) -> None:
    write_json(folder / "sweep.json", result.to_dict())
    write_table(as_columns(result.table), folder / "table.csv")


def write_json(path: Path, content: Any) -> None:
    path.write_text(json.dumps(content, indent=2) + "\n", "utf-8")
