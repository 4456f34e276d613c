"""The problem `maze`."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, cast

from elude.core.charts import Chart, Measure, Series
from elude.core.contracts import BaseLearner, BaseProblem, Experiment, Json, Record, Setup
from elude.core.controls import Controls, ReplayOption
from elude.core.errors import SpecError
from elude.maze.experiment import MazeExperiment
from elude.maze.learner import MazeLearner
from elude.maze.picture import maze_picture
from elude.maze.replay import animat_after, replay
from elude.maze.settings import MazeSettings
from elude.maze.summary import measures, summarize


class MazeProblem(BaseProblem):
    """An animat searches a grid for a target, seeing only its eight neighbours."""

    kind = "maze"
    family = "maze"
    Settings = MazeSettings
    default_learner = "classifier"
    portable = True
    trial_settings: ClassVar[Json] = {"blocks": 10}
    settings: MazeSettings

    @classmethod
    def calls(cls, settings: Mapping[str, Any], learner: str) -> dict[str, str]:
        return {"learner": learner}

    def check_learner(self, learner: type[BaseLearner]) -> None:
        if not issubclass(learner, MazeLearner):
            fix = "make it a subclass of elude.maze.Animat, or of elude.maze.MazeLearner"
            raise SpecError.at("learner.kind", f"'{learner.kind}' does not keep a maze learner's contract; {fix}")

    @property
    def iterations(self) -> int:
        return self.settings.runs

    @property
    def comparison_scale(self) -> str:
        """A failed run counts as `max_moves`, so a lower limit would win by itself."""
        return f"{self.kind} (at most {self.settings.max_moves:,} moves)"

    @property
    def controls(self) -> Controls:
        options = (
            ReplayOption("iteration", "One run", "first and last"),
            ReplayOption("last_run", "Last run", "latest"),
            ReplayOption("block", "Animat", "1"),
        )
        return Controls(1, options)

    def extended(self, iterations: int, phases: Sequence[Any]) -> Json:
        if phases:
            raise SpecError.at("phases", "a maze has no phases; extend it by iterations, which are runs")
        return self.settings.model_dump(mode="json") | {"runs": self.settings.runs + iterations}

    def experiment(self, spec: Setup) -> Experiment:
        blocks = range(self.settings.blocks)
        return MazeExperiment(spec, _learner(spec).animats(spec.learner_settings, self.settings, self.seed, blocks))

    def summarize(self, record: Record) -> Json:
        return summarize(self.settings, record.metrics, _learner(record.spec).summarized)

    def measures(self, summary: Json) -> list[Measure]:
        return measures(summary)

    def charts(self, spec: Setup) -> list[Chart]:
        maze = self.settings.maze
        levels = {"shortest path": maze.optimum} | _learner(spec).levels(spec.learner_settings, maze)
        moves, success = Series("moves", "moves", "moves_error"), Series("success", "captured in time")
        return [
            Chart("moves", "Moves to capture", (moves,), "moves", "run", None, levels),
            Chart("success", "Success rate", (success,), "share of blocks", "run", (0, 1)),
            *spec.learner.charts(spec.learner_settings),
        ]

    def pictures(self, record: Record) -> dict[str, Json]:
        animat = animat_after(record.spec, runs := len(record.metrics["iteration"]))
        title = f"The first animat's moves after run {runs:,}"
        return {"maze": maze_picture(self.settings.maze, animat.favourites(), title)} | animat.pictures()

    def tables(self, record: Record) -> dict[str, Mapping[str, Sequence[Any]]]:
        return animat_after(record.spec, len(record.metrics["iteration"])).tables()

    def replay(self, record: Record, request: Mapping[str, str]) -> Json:
        return replay(record.spec, len(record.metrics["iteration"]), request)


def _learner(spec: Setup) -> type[MazeLearner]:
    return cast(type[MazeLearner], spec.learner)
