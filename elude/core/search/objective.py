"""The contract of a problem that scores vectors."""

import sys
from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from elude.core.batch import Batch, Scores
from elude.core.contracts import BaseProblem
from elude.core.errors import EludeError
from elude.core.phases import phase_at
from elude.core.search.learner import CompiledFitness, Report, Space
from elude.core.state import State


class Objective(BaseProblem):
    """Scores candidates as a pure function of settings, seed and batch, so any thread or machine can take a share."""

    family: ClassVar[str] = "search"
    default_learner: ClassVar[str] = "elude"

    bounded: ClassVar[bool] = True
    """If not, `bounds` only says where learners start."""
    counts: ClassVar[tuple[str, ...]] = ()
    """Raw counts that `evaluate` returns beside fitness. Those of each iteration's best candidate are recorded."""
    folded: ClassVar[tuple[str, ...]] = ()
    """The metrics that `fold` reports."""
    held_out_trials: ClassVar[int] = 1
    """Over how many trials `held_out` is averaged. More than one makes sense when fitness is noisy."""
    cuts_informed_batches: ClassVar[bool] = False
    """Whether what an informed learner asks for past `evaluations_left` is neither evaluated nor charged."""
    releases_gil: bool = False
    """Whether threads can share a batch with profit."""

    @abstractmethod
    def bounds(self) -> tuple[ArrayLike, ArrayLike]:
        """The lowest and the highest value in each dimension."""

    @abstractmethod
    def evaluate(self, batch: Batch) -> Scores | ArrayLike:
        """The fitness of each row of `batch.candidates`. A row's fitness must not depend on how batches are cut."""

    @property
    def fitness_range(self) -> tuple[float, float] | None:
        """The lowest and highest possible fitness, if known. Regret and recovery time need it."""
        return None

    @property
    def comparison_scale(self) -> str:
        return self.kind + (" (fitness {:.12g} to {:.12g})".format(*self.fitness_range) if self.fitness_range else "")

    @property
    def grain(self) -> int:
        """Batches are best cut at multiples of this."""
        return 1

    @property
    def budget(self) -> int | None:
        """If given, the run ends with the iteration that uses up this many evaluations; `iterations` is a guess."""
        return None

    @property
    def learner_seed(self) -> int | Sequence[int]:
        """Seeds the learner's generator. A problem that draws from `default_rng(seed)` itself must give another."""
        return self.seed

    def epoch(self, iteration: int, evaluation: int) -> int:
        """A number that changes whenever the problem does. Informed baselines are told of that."""
        return phase_at(self.spans, iteration) if self.spans else 0

    def evaluations_left(self, evaluation: int) -> int:
        """How many evaluations, from that one on, are sure to be in its epoch within one iteration."""
        return sys.maxsize

    def compiled_fitness(self, evaluation: int) -> CompiledFitness | None:
        """What `evaluate` gives for the next `evaluations_left`, if a kernel can say so and there are no counts."""
        return None

    def fold(self, state: State, batch: Batch, scores: Scores) -> Report:
        """Measures that depend on the order of evaluations. It sees each whole iteration and keeps `state` current."""
        return Report()

    @cached_property
    def space(self) -> Space:
        low, high = (np.array(side, np.float64, ndmin=1) for side in self.bounds())
        if low.shape != high.shape:
            low, high = map(np.array, np.broadcast_arrays(low, high))
        return Space(low, high, self.bounded, self.fitness_range)

    def score(self, batch: Batch) -> Scores:
        """`evaluate`, with its answer checked."""
        answer = self.evaluate(batch)
        scores = answer if isinstance(answer, Scores) else Scores(np.asarray(answer, np.float64))
        for name in ("fitness", *self.counts):
            values = scores.fitness if name == "fitness" else scores.counts.get(name)
            if np.asarray(values).shape != batch.candidates.shape[:1]:
                raise EludeError(
                    f"problem '{self.kind}': evaluate must return one {name} for each of its {len(batch)} candidates, "
                    f"but returned {'none' if values is None else f'shape {np.shape(values)}'}"
                )
        return scores
