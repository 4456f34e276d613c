"""Taking one experiment from its start to its end, in this process."""

from collections.abc import Callable

from elude.contracts import Block, Experiment
from elude.metrics import as_columns
from elude.runs.result import Result
from elude.spec.model import Spec
from elude.workers import Workers

Watcher = Callable[[Experiment, Block], None]

SECONDS_PER_BLOCK = 0.1


def drive(spec: Spec, workers: Workers, watch: Watcher | None = None) -> Result:
    experiment = spec.problem.experiment(spec)
    blocks = []
    while not experiment.finished:
        blocks.append(experiment.advance(workers, SECONDS_PER_BLOCK))
        if watch:
            watch(experiment, blocks[-1])
    return Result(
        spec,
        as_columns(experiment.columns, [block.rows for block in blocks]),
        [event for block in blocks for event in block.events],
        {iteration: strategy for block in blocks for iteration, strategy in block.strategies.items()},
        experiment.save(),
    )
