"""Rules for every run, whatever its kind. Each function's name is its rule."""

import json
from collections.abc import Sequence
from functools import cached_property
from typing import cast

import numpy as np

from elude.core import state
from elude.core.contracts import Block, Experiment, Json
from elude.core.errors import EludeError, SpecError
from elude.core.evaluator import Evaluator
from elude.core.metrics import as_columns
from elude.results.run import Result
from elude.spec.model import Spec

ITERATIONS = 24
IMPURE = "draw random numbers only from the learner's `rng`, or from the problem's seed and the batch's numbers"


def require(kept: object, breach: str) -> None:
    if not kept:
        raise EludeError(breach)


class Trial:
    """A short form of a spec, and its undisturbed run."""

    def __init__(self, spec: Spec) -> None:
        data = spec.to_dict()
        problem = data["problem"]
        phases = problem.get("phases")
        stretches = phases if isinstance(phases, list) else [problem]
        for stretch in stretches:
            if isinstance(stretch, dict) and isinstance(stretch.get("iterations"), int):
                stretch["iterations"] = min(stretch["iterations"], max(ITERATIONS // len(stretches), 1))
        try:
            self.spec = Spec.parse(data)
        except SpecError:
            self.spec = spec

    def fresh_spec(self) -> Spec:
        """The spec as another machine would read it."""
        return Spec.parse(json.loads(json.dumps(self.spec.to_dict(), allow_nan=False)))

    @cached_property
    def result(self) -> Result:
        return played(self.spec)


def played(spec: Spec, iterations: int = ITERATIONS, threads: int = 1) -> Result:
    experiment, evaluator = spec.problem.experiment(spec), Evaluator(threads)
    blocks = []
    while experiment.iteration < iterations and not experiment.finished:
        blocks.append(experiment.advance(evaluator, 0))
    return _result(experiment, blocks)


def _result(experiment: Experiment, blocks: Sequence[Block]) -> Result:
    metrics = as_columns(experiment.columns, [block.rows for block in blocks])
    events = [event for block in blocks for event in block.events]
    strategies = {iteration: strategy for block in blocks for iteration, strategy in block.strategies.items()}
    return Result(cast(Spec, experiment.spec), metrics, events, strategies, experiment.save())


def require_same(one: Result, other: Result, breach: str) -> None:
    require(one.iteration == other.iteration, f"the run's length differs {breach}")
    for column, values in one.metrics.items():
        differs = (values != other.metrics[column]) & ~(np.isnan(values) & np.isnan(other.metrics[column]))
        require(not differs.any(), f"'{column}' differs from iteration {differs.argmax() + 1} on {breach}")
    require(str(one.events) == str(other.events), f"the events differ {breach}")


def require_json(value: object, what: str) -> None:
    try:
        json.dumps(value, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise EludeError(f"{what} must be plain JSON values, with None for NaN and infinity: {error}") from None


def settings_survive_storage(trial: Trial) -> None:
    require_json(stored := trial.spec.to_dict(), "the settings")
    require(trial.fresh_spec().to_dict() == stored, "validating the stored settings again changes them")
    for kind in (type(trial.spec.problem), trial.spec.learner):
        require_json(kind.Settings.model_json_schema(), f"the schema of '{kind.kind}'")
        strict = kind.Settings.model_config.get("extra") == "forbid"
        require(strict, f"'{kind.kind}' would accept a misspelt setting; leave `extra` out of its model_config")


def equal_seeds_give_equal_runs(trial: Trial) -> None:
    require_same(trial.result, played(trial.fresh_spec(), threads=2), f"in a second run; {IMPURE}")


def checkpoints_restore_exactly(trial: Trial) -> None:
    experiment, blocks = trial.spec.problem.experiment(trial.spec), []
    for _ in range(trial.result.iteration):
        saved = state.unpack(state.pack(experiment.save()))
        spec = trial.fresh_spec()
        experiment = spec.problem.experiment(spec)
        experiment.restore(saved)
        blocks.append(experiment.advance(Evaluator(1), 0))
    breach = "when the run is saved and restored; `save` must hold all that the learner remembers, and a problem none"
    require_same(trial.result, _result(experiment, blocks), breach)


def extending_keeps_the_past(trial: Trial) -> None:
    try:
        longer = trial.spec.extended(ITERATIONS)
    except SpecError:
        return  # A problem may refuse to be extended.
    breach = "in a longer run; nothing may depend on the run's length"
    require_same(trial.result, played(longer, trial.result.iteration), breach)


def results_are_strict_json(trial: Trial) -> None:
    problem = trial.spec.problem
    require_json(trial.result.events, "events")
    require(all(isinstance(event.get("kind"), str) for event in trial.result.events), "every event needs a 'kind'")
    for record in (played(trial.spec, 0), trial.result):
        summary: Json = problem.summarize(record)
        require_json(summary, f"the summary after {record.iteration} iterations")
        names = [measure.name for measure in problem.measures(summary)]
        require(len(set(names)) == len(names), f"measures need distinct names: {', '.join(names)}")


def charts_show_recorded_columns(trial: Trial) -> None:
    charts = trial.spec.problem.charts(trial.spec)
    require(charts and charts[0].series, "a problem needs a first chart with at least one series")
    for chart in charts:
        for column in filter(None, (name for series in chart.series for name in (series.column, series.error))):
            require(column in trial.result.metrics, f"chart '{chart.name}' shows '{column}', which is not a column")


RULES = (
    settings_survive_storage,
    equal_seeds_give_equal_runs,
    checkpoints_restore_exactly,
    extending_keeps_the_past,
    results_are_strict_json,
    charts_show_recorded_columns,
)
