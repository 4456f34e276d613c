"""Kinds by name. A name is only ever looked up here, never imported."""

import inspect
import re
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, cached_property, partial
from importlib.metadata import entry_points
from typing import Any, ClassVar, Generic, NoReturn, Protocol, TypeVar, cast

from pydantic import BaseModel, ConfigDict

from elude.core import plugin_files
from elude.core.blame import explain
from elude.core.contracts import BaseProblem, Kind
from elude.core.errors import InputError, SpecError, suggest
from elude.core.sources.loaded import hash_of_package
from elude.core.sources.values import hash_of_value

K = TypeVar("K", bound=Kind)

BUILT_IN = "built in"
RETRY_SECONDS = 300
"""A kind that failed to load may be slow to fail, so it is left alone for this long."""


class MissingKind(SpecError):
    """The spec names a kind that this process does not have."""


@dataclass(frozen=True)
class Offer:
    origin: str
    load: Callable[[], Any]
    source: Callable[[], str] = str
    """The hash of its code, once it is loaded."""


class Proxies(Protocol):
    """Gives classes that take the place of outside ones."""

    def origins_in_files(self, role: str) -> dict[str, str]: ...
    def proxy(self, role: str, name: str) -> type: ...
    def pick_up_edits(self) -> None: ...


class Registry(Generic[K]):
    """Kinds by name: those of entry points and plug-in files, loaded on first use, and those added by hand."""

    proxies: ClassVar[Proxies | None] = None
    """Set while outside code is kept out of this process. See `elude.plugins.isolate`."""

    def __init__(self, role: str, base: type[Kind], field: str = "", own: Iterable[type[K]] = ()) -> None:
        """`field` is where a spec names one. Its `own` kinds are found with no search, so plug-ins can use them."""
        self.role, self._base, self._field = role, base, field or f"{role}.kind"
        self._own = {kind.kind: kind for kind in own}
        self._apart: dict[str, type[K]] = {}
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

    def source(self, name: str) -> str:
        """The hash of a kind's code as this process runs it. A built-in kind has none."""
        if self.built_in(name):
            return ""
        if self.is_kept_out(name):
            return str(vars(self.get(name))["source"])
        kind = self.get(name)
        code = kind if self.was_added(name) else self._offers[name].source()
        return hash_of_value([code, [vars(base).get("version") for base in kind.__mro__]])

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

    def is_kept_out(self, name: str) -> bool:
        """Whether this process has only a proxy for it."""
        return bool(self.proxies) and not self.is_ours(name) and name in self._offers

    def apart(self, name: str) -> type[K]:
        """A proxy even for a kind of our own, for when it is to call one that is kept out."""
        assert self.proxies
        return self._apart.get(name) or self._apart.setdefault(name, self.proxies.proxy(self.role, name))

    def get(self, name: str) -> type[K]:
        if name in self._own:
            return self._own[name]
        if self.proxies and not self.is_ours(name):
            self.proxies.pick_up_edits()
        if name in self._offers:
            return self._loaded.get(name) or self._loaded.setdefault(name, self._load(name))
        if name in self._added:
            return self._added[name]
        message = f"no {self.role} '{name[:100]}' is installed here; {suggest(name, self.names())}"
        raise MissingKind.at(self._field, message)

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
        self._apart.clear()
        self._failed.clear()
        vars(self).pop("_offers", None)

    def in_files(self) -> dict[str, Offer]:
        """Imports the plug-in files into this process."""
        offers: dict[str, Offer] = {}
        for path in plugin_files.paths():
            file = plugin_files.load(path)
            for kind, imported in file.kinds.items():
                if issubclass(kind, self._base) and not (imported and kind.kind in self._installed):
                    self._refuse_if_taken(self._checked(kind).kind, self._installed | offers)
                    offers[kind.kind] = Offer(str(path), partial(self._checked, kind), partial(str, file.source))
        return offers

    @cached_property
    def _installed(self) -> dict[str, Offer]:
        offers = {name: Offer(BUILT_IN, partial(self.get, name)) for name in self._own}
        for entry in entry_points(group=f"elude.{self.role}s"):
            package = entry.dist.name if entry.dist else entry.module
            rival = offers.get(entry.name)
            if package == "elude" or not rival:
                source = partial(hash_of_package, entry.module.partition(".")[0])
                load = cache(entry.load)
                offers[entry.name] = Offer(BUILT_IN, load) if package == "elude" else Offer(package, load, source)
            elif rival.origin != BUILT_IN:
                both = f"{rival.origin} and {package}"
                offers[entry.name] = Offer(both, partial(_refuse, f"both {both} offer it; uninstall one"))
        return offers

    @cached_property
    def _offers(self) -> dict[str, Offer]:
        if not self.proxies:
            return self._installed | self.in_files()
        origins = {name: offer.origin for name, offer in self._installed.items()}
        return self._installed | {
            name: Offer(origin, partial(self.proxies.proxy, self.role, name))
            for name, origin in (origins | self.proxies.origins_in_files(self.role)).items()
            if not self.is_ours(name)
        }

    def _load(self, name: str) -> type[K]:
        retry_at, message = self._failed.get(name, (0, ""))
        if time.monotonic() >= retry_at:
            try:
                kind = self._offers[name].load()
                kind = kind if self.is_kept_out(name) else self._checked(kind)  # the child has checked it
                if kind.kind != name:
                    _refuse(f"its entry point is named '{name}' but its kind is '{kind.kind}'; make them equal")
                self._offers[name].source()  # before a run has changed any of its arrays
                return kind
            except SpecError as error:  # A child process has already put it in words.
                message = error.faults[0].message
            except Exception as error:
                message = f"{self.role} '{name}' failed to load: {explain(error)}"
            self._failed[name] = time.monotonic() + RETRY_SECONDS, message
        raise SpecError.at(self._field, message)

    def _checked(self, kind: Any) -> type[K]:
        if not (isinstance(kind, type) and issubclass(kind, self._base)):
            _refuse(f"{kind!r} is not a subclass of elude's {self.role.title()}")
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
