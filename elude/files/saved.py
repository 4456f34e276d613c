"""A whole result as one file of arrays and JSON."""

import os
import zipfile
from pathlib import Path

import numpy as np

from elude.errors import InputError
from elude.runs.result import Result
from elude.spec.model import Spec
from elude.state import pack, unpack

FILE_NAME = "result.npz"
"""What it is called in a folder of results."""


def save_result(result: Result, path: str | os.PathLike[str]) -> None:
    names = [name for name in result.metrics if name != "iteration"]
    whole = {
        "spec": result.spec.to_dict(),
        "columns": names,
        "values": np.array([result.metrics[name] for name in names]),
        "strategy_iterations": list(result.strategies),
        "strategies": np.array(list(result.strategies.values())),
    } | {name: getattr(result, name) for name in ("events", "state", "status", "engine_version", "platform")}
    Path(path).write_bytes(pack(whole))


def load_result(path: str | os.PathLike[str]) -> Result:
    """Reads what `save_result` wrote, or the result in a folder that `elude run --out` wrote."""
    file = Path(path) / FILE_NAME if Path(path).is_dir() else Path(path)
    if not file.exists() and (Path(path) / "sweep.json").exists():
        raise InputError(f"{path} holds a sweep; name one of its runs, which are the files in {Path(path) / 'runs'}")
    try:
        whole = unpack(file.read_bytes())
        values = whole.pop("values")
        metrics = {"iteration": np.arange(1, values.shape[1] + 1)} | dict(
            zip(whole.pop("columns"), values, strict=True)
        )
        strategies = dict(zip(whole.pop("strategy_iterations"), whole.pop("strategies"), strict=True))
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from None
    except (ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile):
        raise InputError(f"{file} is not a saved result; `elude run SPEC --out DIR` writes one") from None
    return Result(Spec.parse(whole.pop("spec")), metrics, strategies=strategies, **whole)
