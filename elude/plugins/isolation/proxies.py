"""Classes that take the place of outside ones on a server, and pass each call on to a child process."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from copy import deepcopy
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from pydantic import ConfigDict, model_validator

from elude import kinds
from elude.core import plugin_files
from elude.core.batch import Batch, Scores
from elude.core.blame import PluginError, PluginTimeout
from elude.core.contracts import BaseLearner, BaseProblem, Experiment, Floats, Json, Record
from elude.core.controls import Controls
from elude.core.errors import InputError, SpecError
from elude.core.phases import Span
from elude.core.search.learner import Space
from elude.core.search.problem import Problem
from elude.core.settings import Settings
from elude.plugins.isolation import hosted
from elude.plugins.isolation.children import Answerer, PluginChild, pool
from elude.plugins.isolation.guarded import GuardedExperiment
from elude.plugins.isolation.limits import LOADING_SECONDS, generation_seconds, hook_seconds
from elude.spec.model import Spec

T = TypeVar("T")

QUARANTINE_SECONDS = 600
"""For this long, a hook that hung fails at once. Otherwise every visit to its run's page would wait for it anew."""
_hung: dict[str, tuple[float, str]] = {}
_origins: dict[tuple[Path, ...], dict[str, dict[str, str]]] = {}


def origins_in_files(role: str) -> dict[str, str]:
    """The file behind each kind that the plug-in files offer."""
    if (paths := tuple(plugin_files.paths())) and paths not in _origins:
        _read_origins()
    return _origins.get(paths, {}).get(role, {})


def _read_origins() -> None:
    try:
        child = PluginChild("a plug-in file")
        _origins[tuple(child.files)] = child.call(hosted.origins_in_files, limit=LOADING_SECONDS)
        pool.load(child, {})
    except PluginError as error:
        raise InputError(str(error)) from None


def pick_up_edits() -> None:
    """After an edit to a plug-in, or to a module that it imports, kinds are read anew."""
    if pool.notice_edits():
        with suppress(InputError):  # A file that no longer loads fails its own kinds, when they are asked for.
            _read_origins()
        _hung.clear()
        for registry in kinds.registries.values():
            registry.refresh()


def proxy(role: str, name: str) -> type:
    facts, schema, hooks = _call(role, name, hosted.describe, role, name, limit=LOADING_SECONDS)
    base: Any = ProblemProxy if role == "problem" else LearnerProxy
    # A hook that the plug-in leaves as it is, is our own code and runs here.
    forwarded = {hook: vars(base)[f"_{hook}"] for hook in hooks if f"_{hook}" in vars(base)}
    return type(name, (base,), facts | forwarded | {"Settings": _settings_model(role, name, schema)})


def _call(
    role: str, name: str, work: Callable[..., T], *arguments: Any, limit: float = 0, answer: Answerer | None = None
) -> T:
    child = pool.take(f"{role} '{name}'", {role: name})
    try:
        return child.call(work, *arguments, limit=limit or hook_seconds(), answer=answer)
    finally:
        pool.give_back(child)


def _call_hook(role: str, name: str, work: Callable[..., T], *arguments: Any, answer: Answerer | None = None) -> T:
    key = repr(arguments)
    until, message = _hung.get(key, (0, ""))
    if time.monotonic() < until:
        raise PluginTimeout(message)
    try:
        return _call(role, name, work, *arguments, answer=answer)
    except PluginTimeout as error:
        _hung[key] = time.monotonic() + QUARANTINE_SECONDS, str(error)
        raise


@contextmanager
def _refusing_spec(field: str) -> Iterator[None]:
    """A plug-in that fails while a spec is read refuses that spec."""
    try:
        yield
    except PluginError as error:
        raise SpecError.at(field, str(error)) from None


def _settings_model(role: str, name: str, schema: Json) -> type[Settings]:
    class Validated(Settings):
        model_config = ConfigDict(extra="allow")
        _in_effect: Json

        @model_validator(mode="wrap")
        @classmethod
        def _in_child(cls, block: object, make: Any) -> Any:
            with _refusing_spec(""):
                stored, in_effect = _call(role, name, hosted.settings_of, role, name, block)
            settings = make(stored)
            settings._in_effect = in_effect
            return settings

        def in_effect(self, stored: Json) -> Json:
            return self._in_effect

        @classmethod
        def __get_pydantic_json_schema__(cls, core_schema: Any, handler: Any) -> Any:
            return deepcopy(schema)

    return type(f"{name.title().replace('.', '')}{role.title()}Settings", (Validated,), {})


class Proxy:
    kind: ClassVar[str]


class LearnerProxy(Proxy, BaseLearner):
    def __init__(self, *_: object) -> None:
        raise PluginError(f"learner '{self.kind}' is kept out of this process; use elude.plugins.guarded_experiment")

    @classmethod
    def _check(cls, settings: Settings, problem: BaseProblem) -> None:
        with _refusing_spec("learner"):
            cls._hook("check", settings, hosted.recipe_of(problem))

    @classmethod
    def _charts(cls, settings: Settings) -> Any:
        return cls._hook("charts", settings)

    @classmethod
    def _hook(cls, hook: str, settings: Settings, *recipes: str) -> Any:
        return _call_hook("learner", cls.kind, hosted.learner_hook, cls.kind, hook, settings.model_dump(), *recipes)


class ProblemProxy(Proxy, Problem):
    def __init__(self, settings: Settings, seed: int) -> None:
        super().__init__(settings, seed)
        self._recipe = hosted.recipe_of(self)
        self._call = partial(_call, "problem", self.kind)
        self._hook = partial(_call_hook, "problem", self.kind, hosted.problem_hook, self._recipe)
        with _refusing_spec("problem"):
            self._facts = self._call(hosted.problem_facts, self._recipe)
        vars(self).update({name: self._facts.get(name, ()) for name in ("counts", "folded")})

    @property
    def iterations(self) -> int:
        return self._facts["iterations"]

    @property
    def spans(self) -> Sequence[Span]:
        return self._facts["spans"]

    @property
    def comparison_scale(self) -> str:
        return self._facts["scale"]

    @property
    def controls(self) -> Controls:
        return self._facts["controls"]

    @property
    def space(self) -> Space:
        return self._facts["space"]

    @property
    def grain(self) -> int:
        return self._facts["grain"]

    @property
    def budget(self) -> int | None:
        return self._facts.get("budget")

    @property
    def fitness_range(self) -> tuple[float, float] | None:
        return self.space.fitness_range if "space" in self._facts else None

    def source_of_outside_code(self) -> str:
        return str(self._facts["sources"]["problem"])

    def bounds(self) -> tuple[Floats, Floats]:
        return self.space.low, self.space.high

    def evaluate(self, batch: Batch) -> Scores:
        return self._call(hosted.score, self._recipe, self._facts["sources"], batch, limit=generation_seconds())

    def experiment(self, spec: Any) -> Experiment:
        return GuardedExperiment(spec)

    def _check_learner(self, learner: type[BaseLearner]) -> None:
        with _refusing_spec("learner"):
            self._hook("check_learner", learner.kind)

    def _summarize(self, record: Record) -> Any:
        return self._hook("summarize", answer=_PartsOf(record))

    def _pictures(self, record: Record) -> Any:
        return self._hook("pictures", answer=_PartsOf(record))

    def _tables(self, record: Record) -> Any:
        return self._hook("tables", answer=_PartsOf(record))

    def _replay(self, record: Record, request: Mapping[str, str]) -> Any:
        return self._hook("replay", dict(request), answer=_PartsOf(record))

    def _charts(self, spec: Spec) -> Any:
        return self._hook("charts", answer=lambda _: spec.to_dict())

    def _measures(self, summary: Json) -> Any:
        return self._hook("measures", summary)

    def _extended(self, iterations: int, phases: Sequence[Any]) -> Any:
        with _refusing_spec("problem"):
            return self._hook("extended", iterations, list(phases))


class _PartsOf:
    """Answers a plug-in that reads a run, a batch at a time and then with none, so that only the child holds it all."""

    def __init__(self, record: Any) -> None:
        self._record = record
        self._rest: dict[str, Iterator[Any]] = {}

    def __call__(self, part: str) -> object:
        if part in {"spec", "state"}:
            return self._record.spec.to_dict() if part == "spec" else self._record.state
        if part not in self._rest:
            value = getattr(self._record, part)
            self._rest[part] = iter(value.items() if isinstance(value, Mapping) else value)
        return list(islice(self._rest[part], 1 if part == "metrics" else 50))
