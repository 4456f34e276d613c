"""Experiments on agents that keep learning while their world changes.

Names are imported on first use, which keeps the command line quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from elude.version import VERSION

if TYPE_CHECKING:
    from elude.bundles.loading import load_result as load_result
    from elude.charts import Chart as Chart
    from elude.charts import Measure as Measure
    from elude.charts import Series as Series
    from elude.errors import EludeError as EludeError
    from elude.errors import SpecError as SpecError
    from elude.phases import Span as Span
    from elude.phases import lay_out as lay_out
    from elude.plugins.functions import fitness as fitness
    from elude.plugins.functions import maximize as maximize
    from elude.runs.result import Result as Result
    from elude.runs.running import run as run
    from elude.search.batch import Batch as Batch
    from elude.search.batch import Scores as Scores
    from elude.search.learner import Learner as Learner
    from elude.search.learner import Report as Report
    from elude.search.learner import Space as Space
    from elude.search.problem import Problem as Problem
    from elude.settings import Settings as Settings
    from elude.spec.model import Spec as Spec
    from elude.sweeps.result import SweepResult as SweepResult
    from elude.world import World as World

__version__ = VERSION

_HOMES = {
    "Batch": "search.batch",
    "Chart": "charts",
    "EludeError": "errors",
    "Learner": "search.learner",
    "Measure": "charts",
    "Problem": "search.problem",
    "Report": "search.learner",
    "Result": "runs.result",
    "Scores": "search.batch",
    "Series": "charts",
    "Settings": "settings",
    "Space": "search.learner",
    "Span": "phases",
    "Spec": "spec.model",
    "SpecError": "errors",
    "SweepResult": "sweeps.result",
    "World": "world",
    "fitness": "plugins.functions",
    "lay_out": "phases",
    "load_result": "bundles.loading",
    "maximize": "plugins.functions",
    "run": "runs.running",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'elude' has no attribute '{name}'")
    return getattr(import_module(f"elude.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*_HOMES, "__version__"]
