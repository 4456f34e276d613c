"""The learner's settings, and its side of the contract."""

import math
from typing import Any

import numpy as np
from pydantic import Field

from elude.core.charts import Chart, Series
from elude.core.contracts import Floats
from elude.core.errors import EludeError
from elude.core.search.learner import CompiledFitness, Learner, Report, Space, check_size
from elude.core.settings import Settings
from elude.core.state import State
from elude.learners.race import kernel, layout
from elude.learners.race.tuning import Tuning

USUAL_DIMENSIONS = 5
FIRST_PERIOD = 1000
"""How long it expects an environment to last, until one has ended."""


class RaceSettings(Settings):
    informed: bool = False
    """Whether it is told of each change, as the competitions allow. Otherwise it spends evaluations to notice them."""
    racing: bool = True
    """Whether evaluations go to the peak that may be the highest. Otherwise all peaks are climbed alike."""
    surveying: bool = True
    """Whether a scout starts from the most surprising of many random points. Otherwise it starts from any."""
    polishing: bool = True
    """Whether it searches again around the best peak, in case it sits in a ripple."""
    maintaining: bool = True
    """Whether spare evaluations keep up with the peaks that lost the race."""
    predicting: bool = True
    """Whether, when not informed, it learns if changes are regular and looks for each just as it is due."""
    evaluations_per_iteration: int = Field(500, ge=1, le=5000)
    """The fewest evaluations behind a row of metrics. It does not change the search."""


class Race(Learner):
    """Follows each known peak with a small evolution strategy, and after a change races them for the highest."""

    kind = "race"
    Settings = RaceSettings
    settings: RaceSettings
    columns = ("trackers", "changes", "shift")
    tuning = Tuning()

    def __init__(self, settings: RaceSettings, space: Space, rng: np.random.Generator) -> None:
        super().__init__(settings, space, rng)
        dimension, tuning = space.dimension, self.tuning
        scale = dimension / USUAL_DIMENSIONS
        values = tuning._asdict() | settings.model_dump()
        values |= {
            "blind": not settings.informed,
            "more_pairs": scale**tuning.pairs_power,
            "more_lift": scale**tuning.lift_power,
            "more_decay": scale**tuning.decay_power,
            "largest_radius": 0.2 * math.sqrt(dimension),
            "margin": 0 if space.bounded else 1e6,
        }
        self.rules = np.array([tuple(values[name] for name in layout.RULES.names or ())], layout.RULES)
        pairs = int(max(tuning.pairs, tuning.scout_pairs, tuning.polish_pairs) * values["more_pairs"]) + 4
        self.memory = layout.Memory(
            search=np.zeros(1, layout.SEARCH),
            watch=np.zeros(1, layout.WATCH),
            trackers=np.zeros(layout.MAX_TRACKERS, layout.TRACKER),
            vectors=np.zeros((layout.MAX_TRACKERS, 4, dimension)),
            marks=np.array([space.low, space.high, *[space.sample(rng, 1)[0]] * 2]),
            points=np.zeros((2 * pairs, dimension)),
            directions=np.zeros((pairs, dimension)),
            fitness=np.zeros(2 * pairs),
            weights=np.zeros(2 * pairs),
            survey=np.zeros((layout.MAX_SURVEY, dimension + 1)),
        )
        self.search = self.memory.search[0]
        start = {"scout": -1, "told": True, "best": -np.inf, "period": FIRST_PERIOD, "shift": tuning.first_shift}
        for name, value in (start | {"seed": rng.integers(2**63), "finding": 1, "roughness": 0.5}).items():
            self.search[name] = value
        self.memory.watch["checked"] = -1
        self.candidates = np.zeros_like(self.memory.points)

    @classmethod
    def check(cls, settings: RaceSettings, problem: Any) -> None:
        rows = max(4 * layout.MAX_TRACKERS, settings.evaluations_per_iteration)
        check_size("evaluations_per_iteration", rows, problem.space.dimension)

    @classmethod
    def evaluations_per_iteration(cls, settings: RaceSettings) -> int:
        return settings.evaluations_per_iteration

    @classmethod
    def charts(cls, settings: RaceSettings) -> list[Chart]:
        return [
            Chart("trackers", "Peaks that it follows", (Series("trackers", "trackers"),), "trackers"),
            Chart("shift", "Its estimate of the shift", (Series("shift", "shift"),), "widths of the bounds"),
        ]

    def on_change(self) -> None:
        self.search["changed"] = True

    def ask(self) -> Floats:
        return self.candidates[: kernel.rounds.ask(self.memory, self.rules, self.candidates)]

    def tell(self, fitness: Floats) -> Report:
        kernel.rounds.tell(self.memory, self.candidates, fitness)
        return Report({name: self.search[name] for name in self.columns})

    def take_rounds(self, fitness: CompiledFitness, limit: int) -> tuple[Floats, Floats]:
        candidates, scores = np.empty((limit + len(self.candidates), self.space.dimension)), np.empty(limit)
        done = kernel.rounds.take_rounds(self.memory, self.rules, *fitness, limit, candidates, scores)
        return candidates[:done], scores[:done]

    def recommend(self) -> Floats:
        return self.memory.marks[layout.BEST]

    def save(self) -> State:
        return {name: array.view(np.uint8).copy() for name, array in self.memory._asdict().items()}

    def restore(self, state: State) -> None:
        for name, array in self.memory._asdict().items():
            array.view(np.uint8)[:] = state[name]
        # The kernel checks no index.
        trackers, scout, subject, planned, surveyed = (
            self.search[name] for name in ("trackers", "scout", "subject", "planned", "surveyed")
        )
        fresh = planned == 0 and self.search["told"]
        if not (
            -1 <= scout < trackers <= layout.MAX_TRACKERS
            and (fresh or 1 <= planned <= len(self.candidates))
            and (fresh or self.search["job"] == layout.SURVEY or 0 <= subject < trackers)
            and 0 <= surveyed <= layout.MAX_SURVEY
        ):
            raise EludeError("the checkpoint of learner 'race' is damaged")
