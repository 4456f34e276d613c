"""The paper's calibration: train on a raw count, then note what the best strategy does in 100 worlds."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from elude.core.batch import Batch
from elude.core.contracts import Floats
from elude.core.errors import InputError
from elude.core.evaluator import Evaluator
from elude.core.registry import Registry
from elude.core.search.experiment import HELD_OUT_EVERY
from elude.core.search.learner import Learner
from elude.core.validation import validate
from elude.world.problem import WorldProblem, WorldSettings
from elude.world.settings import WorldRules
from elude.world.tasks import TASKS, Task, read_tasks
from elude.world.world import World, read_seeds

WORLDS = 100
RANDOM_STRATEGIES = 512
COUNT_OF = {"grazing": "food", "awareness": "collisions", "survival": "deaths", "hunting": "credits"}
Raw = Mapping[str, Floats]


@dataclass
class Calibration:
    normalisers: dict[str, float] = field(default_factory=dict)
    """Ready for a spec's `normalisers`."""
    table: list[dict[str, str | float]] = field(default_factory=list)
    """For each task: its count under the best strategy (minimum, median, mean, maximum), and under random ones."""
    warnings: list[str] = field(default_factory=list)


def calibrate(
    world: WorldRules | None = None,
    tasks: str | Iterable[str] = TASKS,
    *,
    iterations: int = 300,
    seed: int = 0,
    threads: int | None = None,
    watch: Callable[[Task, int], None] = lambda task, iteration: None,
) -> Calibration:
    """Normalisers for a world, from `iterations` of training on each task. The world's own are ignored.

    Food and credits get the trained median. Training takes collisions and deaths to about 0, which is no scale, so
    they keep the paper's ratio to what random strategies incur, but get at least twice the trained median.
    """
    if iterations < HELD_OUT_EVERY:
        raise InputError(f"calibration needs at least {HELD_OUT_EVERY} iterations, not {iterations}")
    seed, evaluator, calibration = int(read_seeds(seed)[0]), Evaluator(threads), Calibration()
    for task in read_tasks(tasks):
        name, trials = COUNT_OF[task], _Trials(world or World(), task, seed, evaluator)
        trained, untrained = trials.of_best(iterations, watch), trials.of_random()
        counts = trained[name]
        median, most = float(np.median(counts)), float(counts.max())
        spread = {"minimum": float(counts.min()), "median": median, "mean": float(counts.mean()), "maximum": most}
        calibration.table.append({"task": task, "count": name} | spread | {"random": untrained})
        if task in ("grazing", "hunting"):
            level = median or most
        else:
            paper = _Trials(World(), task, seed, evaluator)
            level = max(paper.scale[name] * untrained / paper.of_random(), 2 * median)
        if level:
            calibration.normalisers[name] = max(float(f"{level:.3g}"), 1)
        else:
            calibration.warnings.append(f"No strategy had any {name}, so no normaliser makes {task} a task here.")
        if task == "awareness":
            travel, usual = float(np.median(trained["travel"])), trials.scale["travel"]
            calibration.normalisers["travel"] = float(f"{usual if travel >= usual else travel * 5 / 6:.3g}")
    return calibration


class _Trials:
    """One task in one world."""

    def __init__(self, world: WorldRules, task: Task, seed: int, evaluator: Evaluator) -> None:
        settings = world.model_dump(include=World.model_fields.keys() - {"normalisers"})
        self.problem = WorldProblem(validate(WorldSettings, settings | {"phases": [{"tasks": task}]}), seed)
        self.task, self.seed, self.evaluator, self.scale = task, seed, evaluator, self.problem.settings.scale

    def of_random(self) -> float:
        strategies = self.problem.space.sample(np.random.default_rng(self.seed), RANDOM_STRATEGIES)
        return float(self._play(Batch(strategies, 0))[COUNT_OF[self.task]].mean())

    def of_best(self, iterations: int, watch: Callable[[Task, int], None]) -> Raw:
        kind = Registry[Learner]("learner", Learner).get("elude")
        learner = kind(kind.Settings(), self.problem.space, np.random.default_rng(self.seed))
        best, best_merit = np.empty(0), -math.inf
        for iteration in range(1, iterations + 1):
            learner.tell(self._merit(self._play(Batch(learner.ask(), iteration))))
            if iteration % HELD_OUT_EVERY == 0:
                strategy = learner.recommend().copy()
                merit = self._merit(self._unseen(strategy, self.problem.held_out_trials, iteration)).mean()
                if merit > best_merit:
                    best, best_merit = strategy, merit
            watch(self.task, iteration)
        return self._unseen(best, WORLDS, iterations + 1)

    def _merit(self, raw: Raw) -> Floats:
        """Rises as the raw count gets better, and never saturates. The learner works with ratios, so it is positive."""
        name = COUNT_OF[self.task]
        if self.task in ("grazing", "hunting"):
            return raw[name]
        unharmed = self.scale[name] / (self.scale[name] + raw[name])
        if self.task == "survival":
            return unharmed
        travelled = np.minimum(raw["travel"] / self.scale["travel"], 1)
        merit: Floats = travelled + (travelled == 1) * unharmed
        return merit

    def _unseen(self, strategy: Floats, worlds: int, iteration: int) -> Raw:
        return self._play(Batch(np.tile(strategy, (worlds, 1)), iteration, held_out=True))

    def _play(self, batch: Batch) -> Raw:
        return self.evaluator.evaluate(self.problem, batch).counts
