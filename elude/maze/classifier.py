"""The learner `classifier`."""

from typing import Any

import numpy as np

from elude.charts import Chart, Series
from elude.contracts import BaseLearner
from elude.errors import SpecError
from elude.maze.knowledge import layout
from elude.maze.rules import ClassifierSettings

MAX_KNOWLEDGE_BYTES = 2**29


class Classifier(BaseLearner):
    """Baghdadchi's classifier system: rewarded experience against a tendency to keep the heading."""

    kind = "classifier"
    family = "maze"
    portable = True
    Settings = ClassifierSettings

    @classmethod
    def name_with(cls, settings: ClassifierSettings) -> str:
        return f"{cls.kind} {settings.case}"

    @classmethod
    def check(cls, settings: ClassifierSettings, problem: Any) -> None:
        each = sum(np.dtype(kind).itemsize * size for kind, size in layout(problem.settings.maze, settings).values())
        if each * problem.settings.blocks > MAX_KNOWLEDGE_BYTES:
            raise SpecError.at(
                "problem.blocks",
                f"on this maze each block of case {settings.case} needs {each:,} bytes, and the limit for all is "
                f"{MAX_KNOWLEDGE_BYTES >> 20} MiB; use at most {MAX_KNOWLEDGE_BYTES // each:,} blocks",
            )

    @classmethod
    def charts(cls, settings: ClassifierSettings) -> list[Chart]:
        def shares(name: str, title: str, y_label: str, *series: Series) -> Chart:
            return Chart(name, title, series, y_label, "run", (0, 1))

        held = [Series("classifiers", "classifiers")]
        if settings.case == "td" and settings.td.memory:
            held.append(Series("ambiguous", "percepts marked ambiguous"))
        charts = [Chart("knowledge", "Growth of the knowledge base", tuple(held), "per animat", "run")]
        if settings.case != "td":
            balance = [Series("experienced", "from a rewarded percept")]
            if settings.case == "fuzzy":
                balance.insert(0, Series("dominant", "membership of 'dominant'"))
            charts.append(shares("shift", "From heading to experience", "mean over moves", *balance))
        elif settings.td.probe_every:
            title = f"Animats that have come within {settings.td.tolerance:.0%} of the optimum"
            charts.append(shares("near_optimum", title, "share of blocks", Series("near_optimum", "have come within")))
        return charts
