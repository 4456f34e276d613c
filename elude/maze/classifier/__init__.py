"""The learner `classifier`. Its cases differ in the `KnowledgeBases` that they keep."""

from typing import Any

import numpy as np

from elude.core.charts import Chart
from elude.core.errors import SpecError
from elude.maze.classifier.fuzzy import Resultants
from elude.maze.classifier.knowledge import KnowledgeBases
from elude.maze.classifier.rewarded import Values
from elude.maze.classifier.settings import ClassifierSettings
from elude.maze.classifier.temporal import Estimates
from elude.maze.learner import MazeLearner
from elude.maze.maps.grid import Maze
from elude.maze.settings import MazeSettings

MAX_KNOWLEDGE_BYTES = 2**29


def _case(settings: ClassifierSettings) -> type[KnowledgeBases]:
    return Estimates if settings.case == "td" else Resultants if settings.case == "fuzzy" else Values


class Classifier(MazeLearner):
    """Baghdadchi's classifier system: rewarded experience against a tendency to keep the heading."""

    kind = "classifier"
    portable = True
    Settings = ClassifierSettings
    summarized = ("classifiers",)

    @classmethod
    def animats(cls, settings: ClassifierSettings, problem: MazeSettings, seed: int, blocks: range) -> KnowledgeBases:
        return _case(settings)(settings, problem, seed, blocks)

    @classmethod
    def name_with(cls, settings: ClassifierSettings) -> str:
        return f"{cls.kind} {settings.case}"

    @classmethod
    def check(cls, settings: ClassifierSettings, problem: Any) -> None:
        arrays = _case(settings).layout(settings, problem.settings.maze).values()
        each = sum(np.dtype(kind).itemsize * size for kind, size in arrays)
        if each * problem.settings.blocks > MAX_KNOWLEDGE_BYTES:
            raise SpecError.at(
                "problem.blocks",
                f"on this maze each block of case {settings.case} needs {each:,} bytes, and the limit for all is "
                f"{MAX_KNOWLEDGE_BYTES >> 20} MiB; use at most {MAX_KNOWLEDGE_BYTES // each:,} blocks",
            )

    @classmethod
    def charts(cls, settings: ClassifierSettings) -> list[Chart]:
        return _case(settings).charts(settings)

    @classmethod
    def levels(cls, settings: ClassifierSettings, maze: Maze) -> dict[str, float]:
        return _case(settings).levels(maze)
