"""Strategies from earlier runs. `from_runs` is replaced by their weights before a spec is validated or stored."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import Field, model_validator

from elude.contracts import Record
from elude.errors import InputError, SpecError
from elude.files.saved import load_run
from elude.runs.result import Result
from elude.settings import Settings
from elude.spec.faults import validate

KEY = "from_runs"
MOST_RUNS = 1000

Finder = Callable[[str], Record]
"""Gives the run that a spec names, or raises `InputError`."""


class EarlierRun(Settings):
    """A strategy from an earlier run: by default the one with the highest `held_out` in its last phase."""

    run: Any
    """On a server, the run's id. For `elude run`, the path of a saved result. In Python, also the result itself."""
    phase: int | None = Field(None, ge=1)
    """Take the best of this phase instead, counting from 1."""
    iteration: int | None = Field(None, ge=1)
    """Take the strategy recorded nearest to this iteration instead."""

    @model_validator(mode="before")
    @classmethod
    def _run_alone(cls, value: Any) -> Any:
        return value if isinstance(value, dict) else {"run": value}

    @model_validator(mode="after")
    def _one_moment(self) -> Self:
        if self.phase and self.iteration:
            raise ValueError("give either phase or iteration, not both")
        return self

    def strategy_in(self, record: Record) -> list[float]:
        moments = np.array(sorted(record.strategies), np.int64)
        if not moments.size:
            raise InputError("that run has recorded no strategy")
        if self.iteration:
            if self.iteration > (done := len(record.metrics["iteration"])):
                raise InputError(f"that run has only {done:,} iterations")
            chosen = moments[np.abs(moments - self.iteration).argmin()]
        else:
            moments = self._within_phase(record, moments)[::-1]  # of equals, the latest
            chosen = moments[np.nan_to_num(record.metrics["held_out"][moments - 1], nan=-np.inf).argmax()]
        return list(map(float, record.strategies[int(chosen)]))

    def _within_phase(self, record: Record, moments: Any) -> Any:
        spans = [span for span in record.spec.problem.spans if span.first <= moments[-1]]
        if (self.phase or 1) > max(len(spans), 1):
            raise InputError(f"that run has strategies up to phase {max(len(spans), 1)} only")
        if spans:
            span = spans[(self.phase or 0) - 1]
            moments = moments[(moments >= span.first) & (moments <= span.last)]
        if not moments.size:
            raise InputError(f"phase {self.phase} of that run was too short to record a strategy")
        return moments


def saved_in(folder: Path) -> Finder:
    """Finds saved results by path. This is for the user's own process, never for a server."""
    return lambda name: load_run(folder / Path(name).expanduser())


def with_earlier_runs(data: Any, find: Finder) -> Any:
    """`data` with each `from_runs`, in a sweep's axes and variants too, added to the `strategies` beside it."""
    return _Resolver(find).resolved(data, "")


class _Resolver:
    def __init__(self, find: Finder) -> None:
        self.find = find
        self.known: dict[tuple[str, int | None, int | None], list[float]] = {}
        self.count = 0

    def resolved(self, data: Any, path: str) -> Any:
        if isinstance(data, list):
            return [
                self.resolved(item, f"{path}{index}.") if isinstance(item, dict | list) else item
                for index, item in enumerate(data)
            ]
        if not isinstance(data, dict):
            return data
        keys = [key for key in data if str(key).rpartition(".")[2] == KEY]
        block = {key: self.resolved(value, f"{path}{key}.") for key, value in data.items() if key not in keys}
        for key in keys:
            target, field = key.removesuffix(KEY) + "strategies", path + key
            if not isinstance(given := block.get(target, []), list):
                continue  # validation will say what is wrong with it
            # An axis lists whole archives. Past an index of the grid, we are inside one of its values.
            if path.startswith("sweep.grid.") and not any(map(str.isdecimal, path.split("."))):
                found = [self.weights(each, f"{field}.{index}") for index, each in enumerate(_listed(data[key]))]
            else:
                found = self.weights(data[key], field)
            block[target] = given + found
        return block

    def weights(self, runs: Any, field: str) -> list[Any]:
        return [self.strategy(item, f"{field}.{index}") for index, item in enumerate(_listed(runs))]

    def strategy(self, item: Any, field: str) -> list[float]:
        self.count += 1
        if self.count > MOST_RUNS:
            raise SpecError.at(field, f"a spec takes strategies from at most {MOST_RUNS:,} runs")
        choice = validate(EarlierRun, item, field)
        try:
            if isinstance(choice.run, Result):
                return choice.strategy_in(choice.run)
            if (key := (str(choice.run), choice.phase, choice.iteration)) not in self.known:
                self.known[key] = choice.strategy_in(self.find(key[0]))
        except InputError as error:
            raise SpecError.at(field, str(error)) from None
        return self.known[key]


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [] if value is None else [value]
