"""The problems and learners that a spec may name. A name is only ever looked up here, never imported."""

import inspect
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, partial
from importlib.metadata import entry_points
from typing import Any, ClassVar, Generic, NoReturn, TypeVar, cast

from pydantic import BaseModel, ConfigDict

from elude.contracts import BaseLearner, BaseProblem, Kind
from elude.core.blame import explain
from elude.errors import InputError, SpecError, suggest
from elude.plugins import files

K = TypeVar("K", bound=Kind)

BUILT_IN = "built in"
RETRY_SECONDS = 300
"""A kind that failed to load may be slow to fail, so it is left alone for this long."""


class MissingKind(SpecError):
    """The spec names a problem or learner that this process does not have."""


@dataclass(frozen=True)
class Offer:
    origin: str
    load: Callable[[], Any]


class Registry(Generic[K]):
    """Kinds by name: those of entry points and plug-in files, loaded on first use, and those added by hand."""

    isolated: ClassVar[bool] = False
    """Whether outside code is kept out of this process. See `elude.plugins.isolate`."""

    def __init__(self, role: str, base: type[Kind]) -> None:
        self.role, self._base = role, base
        self._added: dict[str, type[K]] = {}
        self._loaded: dict[str, type[K]] = {}
        self._failed: dict[str, tuple[float, str]] = {}

    def names(self) -> list[str]:
        return sorted({*self._offers, *self._added})

    def versions(self) -> dict[str, int | None]:
        """By name. None for a plug-in, which would have to be loaded."""
        return {name: kind.version if (kind := self.built_in(name)) else None for name in self.names()}

    def origin(self, name: str) -> str:
        """Where a kind comes from: `built in`, a package, a file or a module."""
        return self._offers[name].origin if name in self._offers else self._added[name].__module__

    def is_ours(self, name: str) -> bool:
        """Whether it runs nothing but elude's own code."""
        return bool((kind := self.built_in(name)) and not kind.runs_outside_code)

    def built_in(self, name: str) -> type[K] | None:
        """The class itself, also where it is kept out of this process: importing it runs no outside code."""
        offer = self._installed.get(name)
        return offer.load() if offer and offer.origin == BUILT_IN else None

    def add(self, kind: type[K]) -> type[K]:
        """Registers a class for this process alone, as a script or notebook does. It works as a decorator."""
        self._refuse_if_taken(self._checked(kind).kind, self._installed)
        self._added[kind.kind] = kind
        return kind

    def was_added(self, name: str) -> bool:
        """Whether only this process knows it."""
        return name in self._added and name not in self._offers

    def get(self, name: str) -> type[K]:
        if name in self._offers:
            if name not in self._loaded:
                self._loaded[name] = self._load(name)
            return self._loaded[name]
        if name in self._added:
            return self._added[name]
        message = f"no {self.role} '{name[:100]}' is installed here; {suggest(name, self.names())}"
        raise MissingKind.at(f"{self.role}.kind", message)

    def usable(self) -> dict[str, type[K]]:
        """Every kind that loads. One broken plug-in must not take the others with it."""
        kinds = {}
        for name in self.names():
            try:
                kinds[name] = self.get(name)
            except SpecError:
                continue
        return kinds

    def refresh(self) -> None:
        """Looks for kinds afresh when next asked."""
        self._loaded.clear()
        self._failed.clear()
        vars(self).pop("_offers", None)

    def has_installed(self, kind: type[Kind]) -> bool:
        return issubclass(kind, self._base) and getattr(kind, "kind", None) in self._installed

    def in_files(self) -> dict[str, Offer]:
        """Imports the plug-in files into this process."""
        offers: dict[str, Offer] = {}
        for path in files.paths():
            for kind in files.kinds_in(path):
                if issubclass(kind, self._base):
                    self._refuse_if_taken(self._checked(kind).kind, self._installed | offers)
                    offers[kind.kind] = Offer(str(path), partial(self._checked, kind))
        return offers

    @cached_property
    def _installed(self) -> dict[str, Offer]:
        offers: dict[str, Offer] = {}
        for entry in entry_points(group=f"elude.{self.role}s"):
            package = entry.dist.name if entry.dist else entry.module
            rival = offers.get(entry.name)
            if package == "elude" or not rival:
                offers[entry.name] = Offer(BUILT_IN if package == "elude" else package, cache(entry.load))
            elif rival.origin != BUILT_IN:
                both = f"{rival.origin} and {package}"
                offers[entry.name] = Offer(both, partial(_refuse, f"both {both} offer it; uninstall one"))
        return offers

    @cached_property
    def _offers(self) -> dict[str, Offer]:
        if not self.isolated:
            return self._installed | self.in_files()
        from elude.plugins.isolation.stand_ins import origins_in_files, stand_in

        origins = {name: offer.origin for name, offer in self._installed.items()} | origins_in_files(self.role)
        return self._installed | {
            name: Offer(origin, partial(stand_in, self.role, name))
            for name, origin in origins.items()
            if not self.is_ours(name)
        }

    def _load(self, name: str) -> type[K]:
        retry_at, message = self._failed.get(name, (0, ""))
        if time.monotonic() >= retry_at:
            try:
                kind = self._checked(self._offers[name].load())
                if kind.kind != name:
                    _refuse(f"its entry point is named '{name}' but its kind is '{kind.kind}'; make them equal")
                return kind
            except SpecError as error:  # A child process has already put it in words.
                message = error.faults[0].message
            except Exception as error:
                message = f"{self.role} '{name}' failed to load: {explain(error)}"
            self._failed[name] = time.monotonic() + RETRY_SECONDS, message
        raise SpecError.at(f"{self.role}.kind", message)

    def _checked(self, kind: Any) -> type[K]:
        if not (isinstance(kind, type) and issubclass(kind, self._base)):
            _refuse(f"{kind!r} is not a subclass of elude.{self.role.title()}")
        title = f"{self.role} {kind.__name__}"
        if not re.fullmatch(r"[a-z0-9][a-z0-9_.-]*", str(getattr(kind, "kind", ""))):
            _refuse(f'{title} needs a name of lower-case letters, digits and dashes, as in: kind = "my-{self.role}"')
        if type(kind.version) is not int or not 0 <= kind.version < 2**31:
            _refuse(f"the version of {title} must be a whole number, which rises whenever its results change")
        if inspect.isabstract(kind):
            _refuse(f"{title} must define {' and '.join(sorted(vars(kind)['__abstractmethods__']))}")
        if not (isinstance(kind.Settings, type) and issubclass(kind.Settings, BaseModel)):
            _refuse(f"the Settings of {title} must be a subclass of elude.Settings")
        if "extra" not in kind.Settings.model_config:
            kind.Settings = _refusing_unknown_keys(kind.Settings)
        if issubclass(kind, BaseProblem) and not _has_length(kind):
            _refuse(f"{title} needs a length: give its Settings a field such as `iterations: int = 200`")
        return cast("type[K]", kind)

    def _refuse_if_taken(self, name: str, offers: dict[str, Offer]) -> None:
        if name in offers:
            _refuse(f"there is already a {self.role} '{name}' ({offers[name].origin}); choose another name")


def _refusing_unknown_keys(model: type[BaseModel]) -> Any:
    """A plain pydantic model would ignore a misspelt setting, at any depth, and the run would use the default."""

    def model_validate(cls: type[BaseModel], /, data: Any, **options: Any) -> BaseModel:
        return super(strict, cls).model_validate(data, **{"extra": "forbid"} | options)

    own = {"model_config": ConfigDict(extra="forbid"), "model_validate": classmethod(model_validate)}
    strict: Any = type(model.__name__, (model,), own | {"__module__": model.__module__, "__doc__": model.__doc__})
    return strict


def _has_length(kind: type[BaseProblem]) -> bool:
    own = (getattr(kind, name) is not getattr(BaseProblem, name) for name in ("iterations", "spans"))
    return "iterations" in kind.Settings.model_fields or any(own)


def _refuse(message: str) -> NoReturn:
    raise InputError(message)


problems: Registry[BaseProblem] = Registry("problem", BaseProblem)
learners: Registry[BaseLearner] = Registry("learner", BaseLearner)
registries: dict[str, Registry[Any]] = {"problem": problems, "learner": learners}
