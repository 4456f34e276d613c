"""The problem `maze`."""

from collections.abc import Mapping, Sequence
from typing import Any

from elude.charts import Chart, Measure, Series
from elude.contracts import BaseProblem, Experiment, Json, Record, Setup
from elude.errors import SpecError
from elude.maze import summary as summing
from elude.maze.knowledge import Knowledge, empty
from elude.maze.maps.optimum import optimum_with_memory
from elude.maze.settings import MazeSettings
from elude.maze.views.lessons import knowledge_table, learned_moves


class MazeProblem(BaseProblem):
    """An animat searches a grid for a target, seeing only its eight neighbours."""

    kind = "maze"
    family = "maze"
    Settings = MazeSettings
    default_learner = "classifier"
    portable = True
    settings: MazeSettings

    @property
    def iterations(self) -> int:
        return self.settings.runs

    @property
    def comparison_scale(self) -> str:
        """A failed run counts as `max_moves`, so a lower limit would win by itself."""
        return f"{self.kind} (at most {self.settings.max_moves:,} moves)"

    def extended(self, iterations: int, phases: Sequence[Any]) -> Json:
        if phases:
            raise SpecError.at("phases", "a maze has no phases; extend it by iterations, which are runs")
        return self.settings.model_dump(mode="json") | {"runs": self.settings.runs + iterations}

    def experiment(self, spec: Setup) -> Experiment:
        from elude.maze.experiment import MazeExperiment

        return MazeExperiment(spec)

    def summarize(self, record: Record) -> Json:
        return summing.summarize(self.settings, record.metrics)

    def measures(self, summary: Json) -> list[Measure]:
        return summing.measures(summary)

    def charts(self, spec: Setup) -> list[Chart]:
        maze = self.settings.maze
        levels = {"shortest path": maze.optimum}
        if spec.learner_settings.case == "td" and (attainable := optimum_with_memory(maze) or 0) > maze.optimum:
            levels["optimum with memory"] = attainable
        return [
            Chart(
                "moves", "Moves to capture", (Series("moves", "moves", "moves_error"),), "moves", "run", None, levels
            ),
            Chart(
                "success", "Success rate", (Series("success", "captured in time"),), "share of blocks", "run", (0, 1)
            ),
            *spec.learner.charts(spec.learner_settings),
        ]

    def pictures(self, record: Record) -> dict[str, Json]:
        from elude.maze.views.pictures import maze_picture, membership_picture

        maze, learner, runs = self.settings.maze, record.spec.learner_settings, len(record.metrics["iteration"])
        favourites = learned_moves(maze, learner, _first_knowledge(record))
        pictures = {"maze": maze_picture(maze, favourites, f"The first animat's moves after run {runs:,}")}
        return pictures | ({"memberships": membership_picture(learner.fuzzy)} if learner.case == "fuzzy" else {})

    def tables(self, record: Record) -> dict[str, Mapping[str, Sequence[Any]]]:
        return {
            "knowledge": knowledge_table(self.settings.maze, record.spec.learner_settings, _first_knowledge(record))
        }

    def replay(self, record: Record, request: Mapping[str, str]) -> Json:
        from elude.maze.views.watching import replay

        return replay(record.spec, len(record.metrics["iteration"]), request)


def _first_knowledge(record: Record) -> Knowledge:
    if not (runs := len(record.metrics["iteration"])):
        return empty(record.spec.problem.settings.maze, record.spec.learner_settings, 1)  # needs no kernel
    from elude.maze.views.watching import animat_after

    return animat_after(record.spec, runs).knowledge
