"""Changing a spec's settings from outside it, as `--set` and `--seed` do."""

from collections.abc import Mapping
from typing import Any

from elude.core.contracts import Json
from elude.core.errors import InputError, SpecError
from elude.core.validation import validate
from elude.spec import yaml_text
from elude.spec.sweeps.changes import Change, changed
from elude.spec.sweeps.settings import SweepSettings

GRID = "sweep.grid."


def read_override(text: str) -> tuple[str, Any]:
    """`PATH=VALUE`, with the value read as it would be in a YAML spec."""
    path, equals, value = map(str.strip, text.partition("="))
    if not (equals and value and all(path.split("."))):
        raise InputError(f"write --set PATH=VALUE, as in learner.inertia=0.5, not {text[:100]!r}")
    try:
        (read,) = yaml_text.read(f"{path.rpartition('.')[2]!r}: {value}").values()
    except (SpecError, ValueError) as error:
        raise InputError(f"--set {text[:100]}: {str(error).removeprefix('line 1: ')}") from None
    return path, read


def overridden(data: Json, changes: Mapping[str, Any]) -> Json:
    """A change that the sweep would undo is refused."""
    seed = {"seed": changes["seed"]} if "seed" in changes else {}
    axes = {path.removeprefix(GRID): values for path, values in changes.items() if path.startswith(GRID)}
    others = [Change(path, value, path) for path, value in changes.items() if path != "seed" and GRID not in path]
    data = changed(data, others) | seed
    if "sweep" not in data and not axes:
        return data
    block = validate(SweepSettings, data.get("sweep") or {}, "sweep")
    for change in others:
        for axis in [*block.grid, *(block.random.axes if block.random else ())]:
            if f"{change.path}.".startswith(f"{axis}.") and not _merges_into(change, axis, block):
                fix = f"set {GRID}{axis} to a list of values" if axis in block.grid else "remove it there"
                raise SpecError.at(change.path, f"the sweep's axis {axis} would override this; {fix}")
    if seed and isinstance(block.seeds, list) and not block.random:
        raise SpecError.at("seed", "the sweep lists its seeds, so this has no effect; set sweep.seeds instead")
    if axes:
        data["sweep"] = block.model_dump(mode="json", exclude_defaults=True) | {"grid": block.grid | axes}
    return data


def _merges_into(change: Change, axis: str, block: SweepSettings) -> bool:
    """An axis of blocks that name no kind changes only the settings that they name."""
    step = change.path.removeprefix(f"{axis}.").partition(".")[0]
    values = block.grid.get(axis, [None])
    return change.path != axis and all(isinstance(each, dict) and not {"kind", step} & each.keys() for each in values)
