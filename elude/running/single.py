"""Taking one run from its start to its end, in this process."""

from collections.abc import Callable

from elude.core.contracts import Block, Experiment
from elude.core.driving import advance, started
from elude.core.evaluator import Evaluator
from elude.core.metrics import as_columns
from elude.results.run import Result
from elude.spec.model import Spec

Watcher = Callable[[Experiment, Block], None]


def drive(spec: Spec, evaluator: Evaluator, watch: Watcher | None = None) -> Result:
    blocks = []
    with started(spec, evaluator) as experiment:
        while not experiment.finished:
            blocks.append(advance(experiment, evaluator))
            if watch:
                watch(experiment, blocks[-1])
    return Result(
        spec,
        as_columns(experiment.columns, [block.rows for block in blocks]),
        [event for block in blocks for event in block.events],
        {iteration: strategy for block in blocks for iteration, strategy in block.strategies.items()},
        experiment.save(),
    )
