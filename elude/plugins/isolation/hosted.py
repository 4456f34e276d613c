"""The calls that a server has a child process make. Each turns what outside code returns into checked, plain values."""

import inspect
import json
import math
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from elude import kinds
from elude.core import state
from elude.core.batch import Batch, Scores
from elude.core.charts import Chart, Measure
from elude.core.contracts import BaseLearner, BaseProblem, Block, Experiment, Json
from elude.core.controls import Controls
from elude.core.errors import EludeError
from elude.core.evaluator import Evaluator, Scorer
from elude.core.search.problem import Problem
from elude.core.sources import loaded
from elude.core.state import as_plain
from elude.core.validation import validate
from elude.spec.identity import Sources, changes
from elude.spec.model import Spec
from elude.spec.sameness import in_effect
from elude.spec.schema import schema_of

Progress = tuple[int, int, bool]
"""An experiment's iteration, its iterations, and whether it has finished."""

CLASS_FACTS = (
    "kind",
    "version",
    "family",
    "default_learner",
    "portable",
    "bounded",
    "counts",
    "folded",
    "held_out_trials",
)
_CONTROLS = TypeAdapter(Controls)


class Session:
    ask: Callable[[object], Any]
    experiment: Experiment
    evaluator: Evaluator


session = Session()


def _as(shape: Any, first: Callable[[Any], Any] = lambda value: value) -> Callable[[Any], Any]:
    return lambda value: TypeAdapter(shape).validate_python(first(value))


def _known(measure: Measure) -> Measure:
    return replace(measure, value=None if measure.value is None or math.isnan(measure.value) else float(measure.value))


HOOKS: dict[str, Callable[[Any], Any]] = {
    "summarize": _as(Json, as_plain),
    "measures": lambda measures: list(map(_known, measures)),
    "charts": _as(list[Chart]),
    "pictures": _as(dict[str, Json], as_plain),
    "tables": _as(dict[str, dict[str, list[Any]]], as_plain),
    "replay": _as(Json, as_plain),
    "extended": _as(Json, as_plain),
    "check": lambda _: None,
    "check_learner": lambda _: None,
}
"""The methods that a server calls, and what makes each one's answer safe to use."""


def load(names: dict[str, str]) -> dict[str, str]:
    """Gives the hash of every file of outside code that this process has read."""
    for role, name in names.items():
        kinds.registries[role].get(name)
    return {str(path): found for path, found in loaded.files.items()}


def origins_in_files() -> dict[str, dict[str, str]]:
    return {
        role: {name: offer.origin for name, offer in registry.in_files().items()}
        for role, registry in kinds.registries.items()
    }


def describe(role: str, name: str) -> tuple[Json, Json, list[str]]:
    """A class's plain attributes, the schema of its settings, and the hooks that it has written for itself."""
    kind = kinds.registries[role].get(name)
    usual = BaseLearner if role == "learner" else Problem if issubclass(kind, Problem) else None
    own = [hook for hook in HOOKS if (found := _method(kind, hook)) and found is not _method(usual, hook)]
    facts = {fact: value for fact in CLASS_FACTS if isinstance(value := getattr(kind, fact, None), str | int | tuple)}
    return (
        facts | {"__doc__": kind.__doc__, "source": kinds.registries[role].source(name)},
        schema_of(kind.Settings),
        own,
    )


def _method(kind: type | None, name: str) -> object:
    return inspect.getattr_static(kind, name, None)


def settings_of(role: str, name: str, block: object) -> tuple[Json, Json]:
    """As they are stored, and as they take effect."""
    settings = validate(kinds.registries[role].get(name).Settings, block)
    stored = settings.model_dump(mode="json")
    return stored, as_plain(in_effect(settings, stored))


def recipe_of(problem: BaseProblem) -> str:
    """What a child needs to make the same problem."""
    return json.dumps([problem.kind, problem.settings.model_dump(mode="json"), problem.seed])


@lru_cache(8)
def _problem(recipe: str) -> Any:
    name, settings, seed = json.loads(recipe)
    kind = kinds.problems.get(name)
    return kind(validate(kind.Settings, settings, "problem"), seed)


def problem_facts(recipe: str) -> Json:
    problem = _problem(recipe)
    facts = {
        "iterations": int(problem.iterations),
        "spans": list(problem.spans),
        "scale": str(problem.comparison_scale),
        "sources": _sources(recipe),
        "controls": _CONTROLS.validate_python(asdict(problem.controls)),
    }
    if not isinstance(problem, Problem):
        return facts
    searched = {"space": problem.space, "grain": int(problem.grain), "budget": problem.budget}
    return facts | searched | {"counts": tuple(problem.counts), "folded": tuple(problem.folded)}


@lru_cache(8)
def _sources(recipe: str) -> Sources:
    """Those of a problem and of what it calls, but for its learner."""
    name, settings, _ = json.loads(recipe)
    called = {
        role: kinds.registries[role].source(part) for role, part in kinds.called_by(name, settings, "").items() if part
    }
    return called | {"problem": kinds.problems.source(name) or _problem(recipe).source_of_outside_code()}


def _require(expected: Sources, here: Sources) -> None:
    """The server has the first from another child, which may have read the files before or after an edit."""
    for role in changes(expected, here):
        raise EludeError(f"the {role}'s code or data has changed; submit the run again, or restart the server")


def score(recipe: str, sources: Sources, batch: Batch) -> Scores:
    _require(sources, _sources(recipe))
    problem = _problem(recipe)
    scores = problem.score(batch)
    counts = {name: np.asarray(scores.counts[name], np.float64) for name in problem.counts}
    return Scores(np.asarray(scores.fitness, np.float64), counts)


class RemoteRecord:
    """A run on the server, fetched part by part as the plug-in reads it."""

    @cached_property
    def spec(self) -> Spec:
        return Spec.parse(session.ask("spec"))

    def __getattr__(self, part: str) -> Any:
        if part not in {"metrics", "events", "strategies", "state"}:
            raise AttributeError(f"a record has no '{part}'")
        if part == "state":
            return vars(self).setdefault(part, session.ask(part))
        items = chain.from_iterable(iter(lambda: session.ask(part), []))
        return vars(self).setdefault(part, list(items) if part == "events" else dict(items))


def problem_hook(recipe: str, hook: str, *arguments: Any) -> Any:
    if hook in {"summarize", "pictures", "tables", "replay"}:
        arguments = (RemoteRecord(), *arguments)
    elif hook == "check_learner":
        arguments = (kinds.learners.get(*arguments),)
    elif hook == "charts":
        arguments = (RemoteRecord().spec,)
    return _answer(hook, getattr(_problem(recipe), hook)(*arguments))


def learner_hook(name: str, hook: str, settings: Json, *recipes: str) -> Any:
    kind = kinds.learners.get(name)
    return _answer(hook, getattr(kind, hook)(validate(kind.Settings, settings, "learner"), *map(_problem, recipes)))


def _answer(hook: str, value: object) -> Any:
    try:
        return HOOKS[hook](value)
    except (ValueError, TypeError, AttributeError):
        raise EludeError(f"{hook} returned something that it should not: {value!r:.200}") from None


class Relay(Evaluator):
    """Has the server's evaluator do the evaluations, so that other machines can share them."""

    def evaluate(self, problem: Scorer, batch: Batch) -> Scores:
        return session.ask(batch)


def begin(spec: Json, sources: Sources) -> tuple[tuple[str, ...], Progress]:
    parsed = Spec.parse(spec)
    _require(sources, {**_sources(recipe_of(parsed.problem)), "learner": kinds.learners.source(parsed.learner.kind)})
    session.experiment, session.evaluator = parsed.problem.experiment(parsed), Evaluator()
    return tuple(map(str, session.experiment.columns)), _progress()


def advance(seconds: float, threads: int, relayed: bool) -> tuple[Block, Progress]:
    session.evaluator.threads = threads
    block = session.experiment.advance(Relay(threads) if relayed else session.evaluator, seconds)
    if odd := next((event for event in block.events if not isinstance(event.get("kind"), str)), None):
        raise EludeError(f"every event needs a 'kind', but this one has none: {odd!r:.200}")
    return replace(block, events=as_plain(block.events)), _progress()


def save() -> bytes:
    return state.pack(session.experiment.save())


def restore(saved: state.State) -> Progress:
    session.experiment.restore(saved)
    return _progress()


def _progress() -> Progress:
    experiment = session.experiment
    return int(experiment.iteration), int(experiment.iterations), bool(experiment.finished)
