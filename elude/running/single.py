"""Taking one run to its end in this process, from its start or from where it was saved."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from elude.core.checkpointing import CheckpointSchedule
from elude.core.contracts import Block, Experiment
from elude.core.driving import advance, started
from elude.core.errors import EludeError
from elude.core.evaluator import Evaluator
from elude.core.metrics import as_columns
from elude.core.state import State, pack, unpack
from elude.core.stopping import tidying_before_death
from elude.results.run import Result
from elude.results.saving import RunFiles
from elude.spec.identity import Sources
from elude.spec.model import Spec

Watcher = Callable[[Experiment, Block], None]

SHORTEST_SECONDS, LONGEST_SECONDS, MOST_LOST = 0.5, 60, 0.05
"""Between saves. Within these, a run that is killed loses at most this share of its time, and spares a shared disk."""


def drive(spec: Spec, evaluator: Evaluator, watch: Watcher | None = None, progress: "Progress | None" = None) -> Result:
    progress = progress or Progress(spec, {})
    try:
        with started(spec, evaluator) as experiment:
            progress.restore(experiment)
            while not experiment.finished:
                progress.add(experiment, block := advance(experiment, evaluator))
                if watch:
                    watch(experiment, block)
    except BaseException:
        with suppress(EludeError):  # a full disk must not hide what stopped the run
            progress.save()
        raise
    return progress.result(experiment.save())


class Progress:
    """What a run has produced so far. Given `files`, it carries on from them and saves there as it goes."""

    def __init__(
        self, spec: Spec, sources: Sources, files: RunFiles | None = None, on_save: Callable[[], object] = lambda: None
    ) -> None:
        self._spec, self._sources, self._on_save = spec, sources, on_save
        self._files = files if files and files.resumable else None
        self.earlier = self._files and self._files.unfinished()
        self._blocks: list[Block] = []
        # An interrupt leaves the experiment halfway through an iteration, so its state is copied beforehand.
        self._unsaved: tuple[int, bytes] | None = None
        self._copies, self._saves = CheckpointSchedule(0), CheckpointSchedule(SHORTEST_SECONDS)
        self._began = time.monotonic()

    def restore(self, experiment: Experiment) -> None:
        self._columns = experiment.columns
        if (earlier := self.earlier) and earlier.state:
            experiment.restore(earlier.state)
            rows = np.column_stack([earlier.metrics[name] for name in self._columns])
            self._blocks.append(Block(1, rows, earlier.events, dict(earlier.strategies)))

    def add(self, experiment: Experiment, block: Block) -> None:
        self._blocks.append(block)
        if self._files and not experiment.finished and self._copies.due:
            with self._copies.saving():
                self._unsaved = len(self._blocks), pack(experiment.save())
                self._copies.size = len(self._unsaved[1])
            if self._saves.due:
                self.save()

    def save(self) -> None:
        if not (self._files and self._unsaved):
            return
        with self._saves.saving():
            count, checkpoint = self._unsaved
            self._saves.size = self._files.save(replace(self.result(unpack(checkpoint), count), status="paused"))
            with tidying_before_death():
                self._on_save()
        self._unsaved = None
        self._saves.shortest = min(max(SHORTEST_SECONDS, MOST_LOST * (time.monotonic() - self._began)), LONGEST_SECONDS)

    def result(self, state: State, count: int | None = None) -> Result:
        blocks = self._blocks[:count]
        return Result(
            self._spec,
            as_columns(self._columns, [block.rows for block in blocks]),
            [event for block in blocks for event in block.events],
            {iteration: strategy for block in blocks for iteration, strategy in block.strategies.items()},
            state,
            sources=self._sources,
        )
