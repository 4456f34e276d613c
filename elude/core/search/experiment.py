"""The ask, evaluate, tell loop."""

import math
import time
from itertools import repeat
from typing import cast

import numpy as np

from elude.core.batch import Batch, Scores
from elude.core.contracts import Block, Experiment, Floats, Setup
from elude.core.errors import EludeError
from elude.core.evaluator import Evaluator
from elude.core.phases import phase_at
from elude.core.search.evaluations import COLUMN, Tally
from elude.core.search.learner import Learner, Report
from elude.core.search.objective import Objective
from elude.core.settings import MAX_ITERATIONS
from elude.core.state import State

HELD_OUT_EVERY = 10
LENGTH_CHECK_EVERY = 1000
"""Where only running shows how many iterations a budget takes. It divides the limit, so no run gets past that."""


@np.errstate(over="ignore", invalid="ignore")
def _mean(values: Floats) -> float:
    """Not finite if their sum is not, which leaves a gap in the metric."""
    return float(np.add.reduce(values) / len(values))


class SearchExperiment(Experiment):
    def __init__(self, spec: Setup) -> None:
        super().__init__(spec)
        self.problem = cast(Objective, spec.problem)
        self.space = self.problem.space
        self.rng = np.random.Generator(np.random.PCG64(self.problem.learner_seed))
        self.learner = cast(type[Learner], spec.learner)(spec.learner_settings, self.space, self.rng)
        self.columns = (
            *("best", "mean", "held_out"),
            *self.problem.folded,
            *self.learner.columns,
            *self.problem.counts,
            "invalid",
        )
        if len({"iteration", *self.columns}) <= len(self.columns):
            raise EludeError(f"the problem's and learner's metrics need distinct names: {', '.join(self.columns)}")
        self.evaluations = 0
        self.fewest = self.learner.evaluations_per_iteration(spec.learner_settings) or 1
        self.tally = None if COLUMN in self.problem.folded else Tally()
        self.epoch = self.problem.epoch(1, 0)
        self.folding: State = {}
        self.cutting = self.learner.informed and self.problem.cuts_informed_batches
        self.cut_off = 0
        self.compiled = type(self.learner).take_rounds is not Learner.take_rounds

    @property
    def iterations(self) -> int:
        budget = self.problem.budget
        if budget is None or not self.evaluations:
            return self.problem.iterations
        return self.iteration + max(0, math.ceil((budget - self.evaluations) * self.iteration / self.evaluations))

    def advance(self, evaluator: Evaluator, seconds: float) -> Block:
        deadline = time.monotonic() + seconds
        block = Block(self.iteration + 1, np.empty(0))
        rows: list[list[float]] = []
        while not rows or not (self.finished or time.monotonic() >= deadline):
            metrics = self._iterate(evaluator, block)
            rows.append(list(map(metrics.get, self.columns, repeat(math.nan))))
        block.rows = np.array(rows, np.float64)
        block.rows[np.isinf(block.rows)] = math.nan
        return block

    def _iterate(self, evaluator: Evaluator, block: Block) -> dict[str, float]:
        now = self.iteration + 1
        reports = [self._phase_change(now), self._inform(now)]

        batch = Batch(self._ask(), now, evaluation=self.evaluations)
        scores = evaluator.evaluate(self.problem, batch)
        size, told = len(batch.candidates), 0
        self.evaluations += size
        if size < self.fewest:
            batch, scores, told = self._more_rounds(evaluator, batch, scores, reports)
            size = len(batch)
        if self.tally and size != self.tally.size:
            self.tally.mark(self.iteration, batch.evaluation, size)
        fitness, metrics = self._rank(scores)
        untold = fitness[told:] if told else fitness
        reports += [self.problem.fold(self.folding, batch, scores), self._tell(untold)]

        if now % HELD_OUT_EVERY == 0:
            block.strategies[now] = strategy = self._recommend()
            trials = strategy[None].repeat(self.problem.held_out_trials, axis=0)
            unseen = Batch(trials, now, evaluation=self.evaluations - 1, held_out=True)
            metrics["held_out"] = _mean(evaluator.evaluate(self.problem, unseen).fitness)
        for report in filter(None, reports):
            metrics |= report.metrics
            for details in report.events:
                block.events.append(self.event(now, details))
        self.iteration = now
        if now % LENGTH_CHECK_EVERY == 0 and self.iterations > MAX_ITERATIONS:
            raise EludeError(
                f"learner '{self.learner.kind}' would take about {self.iterations:,} iterations to use up the "
                f"problem's evaluations, past the limit of {MAX_ITERATIONS:,}; shorten the run, or have it take more "
                "in each iteration, as `evaluations_per_iteration` does"
            )
        return metrics

    def _more_rounds(
        self, evaluator: Evaluator, batch: Batch, scores: Scores, reports: list[Report | None]
    ) -> tuple[Batch, Scores, int]:
        """Fills the iteration that `batch` began. Gives all of it, and how much of it the learner has been told."""
        now, start, candidates, chunks = batch.iteration, batch.evaluation, [batch.candidates], []
        while self.evaluations - start < self.fewest:
            # Copies, because a problem may use its arrays again.
            counts = {name: np.array(scores.counts[name]) for name in self.problem.counts}
            chunks.append(Scores(fitness := np.array(scores.fitness, np.float64), counts))
            reports += [self._tell(np.where(np.isfinite(fitness), fitness, -math.inf)), self._inform(now)]
            if self.compiled and (taken := self._compiled_rounds(start + self.fewest - self.evaluations)):
                candidates.append(taken[0])
                chunks.append(Scores(taken[1]))
                self.evaluations += len(taken[1])
            batch = Batch(self._ask(), now, self.evaluations - start, self.evaluations)
            scores = evaluator.evaluate(self.problem, batch)
            candidates.append(batch.candidates)
            self.evaluations += len(batch.candidates)
        return Batch(np.concatenate(candidates), now, 0, start), Scores.join([*chunks, scores]), batch.index

    def _compiled_rounds(self, due: int) -> tuple[Floats, Floats] | None:
        """Stops short of a round that ends the iteration or meets a change, which is left to the plain path."""
        fitness = self.problem.compiled_fitness(self.evaluations)
        return fitness and self.learner.take_rounds(fitness, min(due, self.problem.evaluations_left(self.evaluations)))

    def _rank(self, scores: Scores) -> tuple[Floats, dict[str, float]]:
        """The fitness as a learner gets it, and its metrics. Cheap problems spend much of their time here."""
        valid = fitness = np.array(scores.fitness, np.float64)
        best = fitness.argmax()
        if not (math.isfinite(fitness[best]) and fitness[fitness.argmin()] > -math.inf):
            finite = np.isfinite(fitness)
            valid, fitness[~finite] = fitness[finite], -math.inf
            best = fitness.argmax()
        metrics: dict[str, float] = {"invalid": len(fitness) - len(valid)}
        if len(valid):
            metrics["best"], metrics["mean"] = fitness.item(best), _mean(valid)
            for name in self.problem.counts:
                metrics[name] = scores.counts[name][best]
        return fitness, metrics

    def _phase_change(self, now: int) -> Report | None:
        spans = self.problem.spans
        if len(spans) < 2 or (index := phase_at(spans, now)) < 1 or spans[index].first != now:
            return None
        return Report(events=[{"kind": "phase_change", "phase": index + 1, "label": spans[index].label}])

    def _inform(self, now: int) -> Report | None:
        if not self.learner.informed:
            return None
        before, self.epoch = self.epoch, self.problem.epoch(now, self.evaluations)
        return self.learner.on_change() if self.epoch != before else None

    def _ask(self) -> Floats:
        # A copy, because the problem reads it after the learner may have moved on.
        candidates = np.array(self.learner.ask(), np.float64)
        if candidates.shape[1:] != (self.space.dimension,) or not len(candidates):
            raise self._wrong_shape("ask", f"(at least 1, {self.space.dimension})", candidates)
        if self.cutting:
            self.cut_off = max(0, len(candidates) - self.problem.evaluations_left(self.evaluations))
            return candidates[: len(candidates) - self.cut_off]
        return candidates

    def _tell(self, fitness: Floats) -> Report | None:
        return self.learner.tell(np.append(fitness, np.full(self.cut_off, -math.inf)) if self.cut_off else fitness)

    def _recommend(self) -> Floats:
        strategy = np.array(self.learner.recommend(), np.float64)
        if strategy.shape != (self.space.dimension,):
            raise self._wrong_shape("recommend", f"({self.space.dimension},)", strategy)
        return strategy

    def _wrong_shape(self, method: str, wanted: str, got: Floats) -> EludeError:
        return EludeError(f"learner '{self.learner.kind}': {method} must return shape {wanted}, not {got.shape}")

    def save(self) -> State:
        return super().save() | {
            "evaluations": self.evaluations,
            "epoch": self.epoch,
            "folding": self.folding,
            "rng": self.rng.bit_generator.state,
            "learner": self.learner.save(),
            **(self.tally.save() if self.tally else {}),
        }

    def restore(self, state: State) -> None:
        super().restore(state)
        self.evaluations, self.epoch, self.folding = state["evaluations"], state["epoch"], state["folding"]
        if self.tally:
            self.tally.restore(state)
        self.learner.restore(state["learner"])
        self.rng.bit_generator.state = state["rng"]
