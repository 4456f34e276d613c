"""The world as a problem: a sequence of phases in which a strategy is scored."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from itertools import combinations
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, model_validator

from elude.core.batch import Batch, Scores
from elude.core.charts import Chart
from elude.core.contracts import Json, Record, Setup
from elude.core.controls import Controls, ReplayOption
from elude.core.errors import Fault, SpecError
from elude.core.phases import Span, lay_out, phase_at
from elude.core.search.experiment import HELD_OUT_EVERY
from elude.core.search.problem import Problem
from elude.world.changes import Phase
from elude.world.kernel.layout import FITNESS
from elude.world.network import Network
from elude.world.schedule import MAX_PHASES, Schedule, draw
from elude.world.settings import WorldRules
from elude.world.tasks import TASKS, Counts, Task
from elude.world.world import World

if TYPE_CHECKING:
    from elude.world.simulation import Simulation

PAPER_SEQUENCE = ("grazing", "hunting", "grazing + survival", "hunting", "grazing + awareness")
MAX_WORK = 10**10
"""Distances and weights worked through for one candidate: a few seconds, and 12,000 times the paper's world."""

_first_numbers = lru_cache(maxsize=8)(partial(np.arange, dtype=np.uint64))


class WorldSettings(World):
    """Clones of a small neural network live on a torus whose task changes without notice."""

    phases: tuple[Phase, ...] = Field(
        tuple(Phase.model_validate({"tasks": tasks}) for tasks in PAPER_SEQUENCE), min_length=1, max_length=MAX_PHASES
    )
    """The tasks, one phase after another. Default: the paper's sequence."""
    schedule: Schedule = Schedule()
    """Repeats, random order and irregular lengths for the phases."""
    worlds: int = Field(1, ge=1, le=1000)
    """Each candidate's fitness is the mean over this many worlds."""

    @model_validator(mode="after")
    def _phases_fit(self) -> Self:
        total = (self.schedule.random or len(self.phases)) * self.schedule.repeat
        if total > MAX_PHASES:
            raise SpecError.at("schedule", f"it makes {total:,} phases, over {MAX_PHASES:,}; lower `repeat`")
        self._check_work(self, "steps")
        for number, phase in enumerate(self.phases):
            try:
                for world in phase.worlds(self) if phase.overrides or phase.targets else ():
                    self._check_work(world, "world")
            except SpecError as error:
                raise SpecError(*(Fault(f"phases.{number}.{f.field}", f.message) for f in error.faults)) from None
        return self

    def in_effect(self, stored: Json) -> Json:
        phases = stored["phases"]
        if self.schedule.shortest:
            stored = stored | {"phases": [phase | {"iterations": None} for phase in phases]}
        if not all("world" in phase for phase in phases):
            return stored
        overridden = set.intersection(*(set(phase["world"]) for phase in phases)) - {"normalisers"}
        by_phase = [phase["world"].get("normalisers", {}) for phase in phases]
        kept = {name: own for name, own in stored["normalisers"].items() if any(n.get(name) is None for n in by_phase)}
        overridden |= {"agents"} if all(phase["world"].get("species") for phase in phases) else set()
        # The controller's inputs follow from the world that the run starts with, whatever the phases say.
        return stored | dict.fromkeys(overridden) | {"normalisers": kept, "inputs": self.input_kinds}

    def _check_work(self, world: WorldRules, field: str) -> None:
        bodies = world.agents + world.food + world.carnivores + 2 * world.obstacles
        each_step = world.agents * (bodies * -(-world.nearest // 2) + self.dimension) + bodies * (1 + world.obstacles)
        if (work := self.worlds * world.steps * each_step) > MAX_WORK:
            raise SpecError.at(
                field,
                f"scoring one candidate would take {work / MAX_WORK:,.1f} times the most work allowed; "
                "lower `steps`, `worlds`, `agents` or the number of other bodies",
            )


class WorldProblem(Problem):
    """The paper's torus world, whose task changes without notice."""

    kind: ClassVar[str] = "world"
    Settings = WorldSettings
    settings: WorldSettings
    portable = True
    bounded = False
    counts = Counts._fields
    held_out_trials = 16
    releases_gil = True

    _latest: "tuple[range, tuple[Task, ...] | None, Simulation] | None" = None

    @classmethod
    def calls(cls, settings: Mapping[str, Any], learner: str) -> dict[str, str]:
        return {"controller": str(settings.get("controller", Network.kind)).strip().lower()}

    def bounds(self) -> tuple[ArrayLike, ArrayLike]:
        team = self.settings.controllers()
        low, high = np.hstack([[np.full(each.parameters, end, float) for end in each.bounds()] for each in team])
        return low, high

    @property
    def fitness_range(self) -> tuple[float, float]:
        return 0.0, 1.0

    @cached_property
    def grain(self) -> int:
        from elude.kernels.width import WIDTH

        return WIDTH // int(np.gcd(WIDTH, self.settings.worlds))

    @cached_property
    def _sequence(self) -> list[tuple[int, int]]:
        return self.settings.schedule.arrange(self.settings.phases, self.seed)

    @cached_property
    def phases(self) -> list[Phase]:
        """The phases in the order and with the lengths that the schedule gives them."""
        return [self.settings.phases[index].lasting(iterations) for index, iterations in self._sequence]

    @property
    def iterations(self) -> int:
        return sum(iterations for _, iterations in self._sequence)

    @cached_property
    def spans(self) -> Sequence[Span]:
        labels = [phase.label for phase in self.settings.phases]
        return lay_out((labels[index], iterations) for index, iterations in self._sequence)

    @property
    def controls(self) -> Controls:
        options = (
            ReplayOption("iteration", "Iteration", "latest"),
            ReplayOption("entry", "Archive entry", "none"),
            ReplayOption("tasks", "Task", "its own", (*TASKS, *map(" + ".join, combinations(TASKS, 2)))),
            ReplayOption("seed", "World", "held out"),
        )
        return Controls(HELD_OUT_EVERY, options, {"tasks": TASKS})

    def extended(self, iterations: int, phases: Sequence[Any]) -> Json:
        """Writes the schedule out as plain phases, and pins the length of a drift in the last."""
        *earlier, last = self.phases
        if last.targets:
            last = last.model_copy(update={"drift_iterations": last.drift_iterations or last.iterations})
        so_far = [phase.model_dump(mode="json") for phase in (*earlier, last.lasting(last.iterations + iterations))]
        return self.settings.model_dump(mode="json", exclude={"schedule"}) | {"phases": [*so_far, *phases]}

    def simulation(self, iteration: int, tasks: tuple[Task, ...] | None = None) -> "Simulation":
        """The world as it is in that iteration, under its own tasks or the given ones."""
        latest = self._latest
        if latest is None or iteration not in latest[0] or tasks != latest[1]:
            from elude.world.simulation import Simulation

            number = phase_at(self.spans, iteration)
            phase, span = self.phases[number], self.spans[number]
            world = phase.drifted(phase.first_world(self.settings), max(iteration - span.first, 0))
            valid = range(iteration, iteration + 1) if phase.targets else range(span.first, span.last + 1)
            simulation = Simulation(world, tasks or phase.tasks, len(self.settings.input_kinds))
            self._latest = latest = valid, tasks, simulation
        return latest[2]

    def first_seed(self, iteration: int, held_out: bool) -> int:
        """The worlds of an iteration have consecutive seeds from this one."""
        return draw("held out" if held_out else "world", int(self.seed), int(iteration)) >> 1

    def evaluate(self, batch: Batch) -> Scores:
        simulation = self.simulation(batch.iteration)
        worlds = 1 if batch.held_out else self.settings.worlds
        first = self.first_seed(batch.iteration, batch.held_out) + int(batch.index) * worlds
        results = simulation.run(batch.candidates, _first_numbers(len(batch) * worlds), first)
        if worlds > 1:  # summed in order, so that the bits do not depend on how a batch is cut
            results = results.reshape(len(results), -1, worlds).cumsum(2)[..., -1] / worlds
        return Scores(results[FITNESS], {name: results[row] for row, name in enumerate(self.counts)})

    def charts(self, spec: Setup) -> list[Chart]:
        """Travel and collisions get a chart of their own, since they would flatten the other counts."""
        fitness, counts, *others = super().charts(spec)
        moves = tuple(series for series in counts.series if series.column in {"collisions", "travel"})
        contacts = replace(counts, series=tuple(series for series in counts.series if series not in moves))
        return [fitness, contacts, Chart("movement", "Its travel and collisions", moves, "count"), *others]

    def summarize(self, record: Record) -> Json:
        summary = super().summarize(record)
        summary["warnings"] += self._flat_phases({name: record.metrics[name] for name in ("best", "mean")})
        return summary

    def _flat_phases(self, metrics: Mapping[str, Any]) -> list[str]:
        flat: dict[int, list[str]] = {0: [], 1: []}
        practised: set[Task] = set()
        for number, (span, phase) in enumerate(zip(self.spans, self.phases, strict=True), 1):
            if span.last > len(metrics["best"]):
                break
            # Full marks from the start are no fault of the scale when the task has been learned before.
            full = "mean" if practised.issuperset(phase.tasks) else "best"
            for level, column in ((0, "best"), (1, full)):
                if (metrics[column][span.first - 1 : span.last] == level).all():
                    flat[level].append(f"{number} ({span.label})")
            practised.update(phase.tasks)
        return [
            f"Phase {', '.join(phases[:5])}{' and others' * (len(phases) > 5)} scored a constant {level}, which gives "
            "the learner nothing to go by. `elude calibrate` finds normalisers that suit a changed world."
            for level, phases in flat.items()
            if phases
        ]

    def replay(self, record: Record, request: Mapping[str, str]) -> Json:
        """A recorded strategy at work in a world that it never met. `elude.world.replay` describes the format."""
        from elude.world.replay import replay

        return replay(record, request, self.simulation, self.first_seed)
