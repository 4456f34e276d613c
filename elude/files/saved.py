"""A whole run as one file of arrays and JSON."""

import os
import zipfile
from pathlib import Path

import numpy as np

from elude.errors import InputError
from elude.files.packing import write_file
from elude.metrics import as_columns
from elude.runs.result import Result
from elude.spec.description import Description
from elude.spec.model import FIRST_VERSIONS, Spec
from elude.state import pack, unpack

RUN_FILE, SWEEP_FILE, RUNS_FOLDER = "result.npz", "sweep.json", "runs"


def save_result(result: Result, path: str | os.PathLike[str]) -> None:
    names = [name for name in result.metrics if name != "iteration"]
    whole = {
        "spec": result.spec.to_dict(),
        "columns": names,
        "values": np.array([result.metrics[name] for name in names]),
        "strategy_iterations": list(result.strategies),
        "strategies": np.array(list(result.strategies.values())),
    } | {
        name: getattr(result, name) for name in ("events", "state", "status", "engine_version", "versions", "platform")
    }
    whole |= {"stored_summary": result.summary, "description": result.description_to_store()}
    write_file([pack(whole)], path)


def load_run(path: Path) -> Result:
    """Reads what `save_result` wrote, or the run in a folder that `elude run --out` wrote."""
    file = path / RUN_FILE if path.is_dir() else path
    if not file.exists() and (path / RUNS_FOLDER).is_dir():
        sweep = "a sweep" if (path / SWEEP_FILE).exists() else "a sweep that did not end"
        raise InputError(f"{path} holds {sweep}; name one of its runs, which are the files in {path / RUNS_FOLDER}")
    try:
        whole = unpack(file.read_bytes())
        spec, metrics = whole.pop("spec"), as_columns(whole.pop("columns"), [whole.pop("values").T])
        strategies = dict(zip(whole.pop("strategy_iterations"), whole.pop("strategies"), strict=True))
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from None
    except (ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile):
        raise InputError(f"{file} is not a saved result; `elude run SPEC --out DIR` writes one") from None
    whole = {
        "versions": FIRST_VERSIONS,
        "stored_description": Description.from_json(whole.pop("description", None)),
    } | whole
    return Result(Spec.stored(spec), metrics, strategies=strategies, **whole)
