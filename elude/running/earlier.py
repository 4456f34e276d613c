"""Strategies from earlier runs. `from_runs` is replaced by their weights before a spec is validated or stored."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from elude.core.contracts import Record
from elude.core.errors import InputError, SpecError
from elude.core.metrics import length_of
from elude.core.validation import validate
from elude.results.loading import load_run
from elude.results.run import Result
from elude.spec import yaml_text
from elude.spec.references import RUNS_KEY, References, Schemas, listed
from elude.spec.schema import EarlierRun, schema_here

MOST_RUNS = 1000

Finder = Callable[[str], Record]
"""Gives the run that a spec names, or raises `InputError`."""


def saved_in(folder: Path) -> Finder:
    """Finds saved results by path. This is for the user's own process, never for a server."""
    return lambda name: load_run(folder / Path(name).expanduser())


def with_earlier_runs(data: Any, find: Finder, schemas: Schemas = schema_here) -> Any:
    """`data` with each declared `from_runs` added to the list of strategies beside it."""
    strategies = _Strategies(find)
    filled = References(data, schemas, RUNS_KEY, strategies.weights).filled()
    if strategies.count:
        yaml_text.check_size(filled)
    return filled


class _Strategies:
    def __init__(self, find: Finder) -> None:
        self.find = lru_cache(1)(find)
        self.known: dict[tuple[str, int | None, int | None], list[float]] = {}
        self.count = self.values = 0

    def weights(self, runs: Any, field: str) -> list[Any]:
        return [self.counted(self.strategy(item, f"{field}.{index}"), field) for index, item in enumerate(listed(runs))]

    def counted(self, strategy: list[float], field: str) -> list[float]:
        self.values += len(strategy)
        if self.values > yaml_text.MAX_VALUES:
            limit = f"the limit of {yaml_text.MAX_VALUES:,} values"
            raise SpecError.at(field, f"with these runs' weights the spec holds more than {limit}; name fewer runs")
        return strategy

    def strategy(self, item: Any, field: str) -> list[float]:
        self.count += 1
        if self.count > MOST_RUNS:
            raise SpecError.at(field, f"a spec takes strategies from at most {MOST_RUNS:,} runs")
        choice = validate(EarlierRun, item, field)
        try:
            if isinstance(choice.run, Result):
                return _strategy_in(choice, choice.run)
            if (key := (str(choice.run), choice.phase, choice.iteration)) not in self.known:
                self.known[key] = _strategy_in(choice, self.find(key[0]))
        except InputError as error:
            raise SpecError.at(field, str(error)) from None
        return self.known[key]


def _strategy_in(choice: EarlierRun, record: Record) -> list[float]:
    moments = np.array(sorted(record.strategies), np.int64)
    if not moments.size:
        raise InputError("that run has recorded no strategy")
    if choice.iteration:
        if choice.iteration > (done := length_of(record.metrics)):
            raise InputError(f"that run has only {done:,} iterations")
        chosen = moments[np.abs(moments - choice.iteration).argmin()]
    else:
        moments = _within_phase(choice, record, moments)[::-1]  # of equals, the latest
        chosen = moments[np.nan_to_num(record.metrics["held_out"][moments - 1], nan=-np.inf).argmax()]
    return list(map(float, record.strategies[int(chosen)]))


def _within_phase(choice: EarlierRun, record: Record, moments: Any) -> Any:
    spans = [span for span in record.spec.problem.spans if span.first <= moments[-1]]
    if (choice.phase or 1) > max(len(spans), 1):
        raise InputError(f"that run has strategies up to phase {max(len(spans), 1)} only")
    if spans:
        span = spans[(choice.phase or 0) - 1]
        moments = moments[(moments >= span.first) & (moments <= span.last)]
    if not moments.size:
        raise InputError(f"phase {choice.phase} of that run was too short to record a strategy")
    return moments
