"""What every problem, learner and experiment offers. The service knows these and nothing more particular.

Problems in which a learner searches for a vector have the narrower contracts of `elude.core.search`.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Protocol

import numpy as np
from numpy.typing import NDArray

from elude.core import settings as base
from elude.core.charts import Chart, Measure
from elude.core.controls import Controls
from elude.core.errors import InputError, SpecError
from elude.core.evaluator import Evaluator
from elude.core.phases import Span
from elude.core.state import State

Floats = NDArray[np.float64]
Json = dict[str, Any]
Columns = dict[str, NDArray[Any]]


@dataclass
class Block:
    """What some consecutive iterations produced."""

    first: int
    rows: Floats
    """(iterations, columns), with NaN where a column has no value."""
    events: list[Json] = field(default_factory=list)
    strategies: dict[int, Floats] = field(default_factory=dict)
    """The recommended strategy, by iteration, wherever one was measured."""

    @property
    def last(self) -> int:
        return self.first + len(self.rows) - 1


class Setup(Protocol):
    """What a kind may read of a run's spec."""

    @property
    def seed(self) -> int: ...
    @property
    def problem(self) -> "BaseProblem": ...
    @property
    def learner(self) -> "type[BaseLearner]": ...
    @property
    def learner_settings(self) -> Any: ...
    @property
    def is_ours(self) -> bool: ...
    @property
    def thread_safe(self) -> bool: ...


class Record(Protocol):
    """A run so far, finished or not. A stored run reads each part only when it is asked for."""

    @property
    def spec(self) -> Setup: ...
    @property
    def metrics(self) -> Mapping[str, NDArray[Any]]:
        """`iteration` and the experiment's columns, empty at first. A stored run fetches one at every lookup."""

    @property
    def events(self) -> Iterable[Json]: ...
    @property
    def strategies(self) -> Mapping[int, Floats]: ...
    @property
    def state(self) -> State | None:
        """The latest `Experiment.save`, if there is one."""


class Experiment(ABC):
    """A run in progress. Its results depend on the spec alone, however it is split up or interrupted."""

    columns: tuple[str, ...]
    """The metrics' names, in the order of a row. Extending a run does not change them."""

    def __init__(self, spec: Setup) -> None:
        self.spec = spec
        self.iteration = 0
        self._event_count = 0

    @property
    def iterations(self) -> int:
        """How many iterations the run will have; an estimate while it works toward a budget."""
        return self.spec.problem.iterations

    @property
    def finished(self) -> bool:
        return self.iteration >= self.iterations

    @abstractmethod
    def advance(self, evaluator: Evaluator, seconds: float) -> Block:
        """Runs for about `seconds`, but at least one iteration (exactly one for 0) and not past the end."""

    def event(self, iteration: int, details: Json) -> Json:
        """Numbers an event. `details` holds its `kind` and any other JSON values."""
        self._event_count += 1
        return details | {"id": self._event_count, "iteration": iteration}

    def save(self) -> State:
        """Everything needed to carry on, random generators included. Subclasses add to it."""
        return {"iteration": self.iteration, "event_count": self._event_count}

    def restore(self, state: State) -> None:
        """Carries on from `state`, which an experiment of this spec, or of one that it extends, saved."""
        self.iteration, self._event_count = state["iteration"], state["event_count"]


class Kind:
    """Something that a spec can name. Its docstring's first line describes it to users."""

    kind: ClassVar[str]
    family: ClassVar[str]
    """A problem takes the learners of its own family."""
    Settings: ClassVar[type[base.Settings]] = base.Settings
    version: ClassVar[int] = 1
    """Rises whenever the same settings and seed would give another result."""
    portable: ClassVar[bool] = False
    """Whether its results have the same bits on every processor."""
    runs_outside_code: ClassVar[bool] = False
    """Whether a built-in kind calls code that is not ours, so that a server treats it as a plug-in."""


class BaseLearner(Kind):
    @classmethod
    def name_with(cls, settings: Any) -> str:
        """What stands for it in the name of a run that was given none."""
        return cls.kind

    @classmethod
    def check(cls, settings: Any, problem: Any) -> None:
        """Raises `SpecError` if these settings do not suit the problem, or imply too much memory or work with it."""

    @classmethod
    def charts(cls, settings: Any) -> list[Chart]:
        """Charts of the learner's own metrics."""
        return []


class BaseProblem(Kind, ABC):
    """A problem is made for every spec that is read, so its constructor does no real work."""

    default_learner: ClassVar[str]
    trial_settings: ClassVar[Json] = {}
    """Settings with which `elude check` tries a learner on it."""

    def __init__(self, settings: Any, seed: int) -> None:
        self.settings = settings
        self.seed = seed

    @classmethod
    def calls(cls, settings: Mapping[str, Any], learner: str) -> dict[str, str]:
        """The other kinds, by role, that its own methods call. The settings may not have been validated."""
        return {}

    def source_of_outside_code(self) -> str:
        """For a built-in kind that `runs_outside_code`: the hash of what these settings have it run."""
        return ""

    def check_learner(self, learner: type[BaseLearner]) -> None:
        """Raises `SpecError` if a learner of its family does not keep that family's contract."""

    @property
    def iterations(self) -> int:
        """The run's length. By default the settings have either `phases` or `iterations`."""
        return self.spans[-1].last if self.spans else int(self.settings.iterations)

    @property
    def spans(self) -> Sequence[Span]:
        """The phases, if there are any. Cache them: they are looked up in every iteration."""
        return ()

    @property
    def comparison_scale(self) -> str:
        """In words, all that two runs must share for their measures to mean the same."""
        return self.kind

    @property
    def controls(self) -> Controls:
        """What a run's page offers. By default, a replay with no options if the problem has written `replay`."""
        return Controls(None if type(self).replay is BaseProblem.replay else 1)

    def extended(self, iterations: int, phases: Sequence[Any]) -> Json:
        """The settings of the same run with `iterations` added at its end and then `phases`, its past unchanged."""
        settings: Json = self.settings.model_dump(mode="json")
        if "phases" in settings:
            settings["phases"][-1]["iterations"] += iterations
            settings["phases"] += phases
        elif phases or "iterations" not in settings:
            raise SpecError.at("phases" if phases else "iterations", f"a '{self.kind}' run cannot be extended this way")
        else:
            settings["iterations"] += iterations
        return settings

    @abstractmethod
    def experiment(self, spec: Setup) -> Experiment:
        """A fresh experiment, at iteration 0."""

    @abstractmethod
    def summarize(self, record: Record) -> Json:
        """The summary of a run of any length, 0 included, as strict JSON. `warnings` lists sentences for the user."""

    @abstractmethod
    def measures(self, summary: Json) -> list[Measure]:
        """The numbers by which runs are compared, the most telling first."""

    @abstractmethod
    def charts(self, spec: Setup) -> list[Chart]:
        """The first chart is the main one, and its first series stands for the run in lists and sweeps."""

    def pictures(self, record: Record) -> dict[str, Json]:
        """Further Plotly figures by name, as plain dicts with a `layout.title.text`."""
        return {}

    def tables(self, record: Record) -> dict[str, Mapping[str, Sequence[Any]]]:
        """Tables to download, by name, as columns."""
        return {}

    def replay(self, record: Record, request: Mapping[str, str]) -> Json:
        """Frames that show the agent at work; their `type` names the format. Raises `InputError` on a bad request."""
        raise InputError(f"a '{self.kind}' run has no replay")
