"""A run as data: what its kinds say of it is stored with it, so that it can be read where they are not."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import Field, TypeAdapter

from elude.core.charts import Chart, Measure, Series
from elude.core.contracts import Columns, Floats, Json
from elude.core.errors import InputError
from elude.core.phases import Span
from elude.core.search.problem import fitness_chart, search_measures, search_summary
from elude.core.state import State, as_plain
from elude.core.version import ENGINE_VERSION
from elude.spec.identity import Sources, source_differences
from elude.spec.model import ROLES, Spec

MOST_CHARTS_OF_UNKNOWN_KINDS = 20


@dataclass(frozen=True)
class Description:
    """What a run's problem and learner declare."""

    iterations: int
    spans: Sequence[Span]
    charts: Annotated[list[Chart], Field(min_length=1)]
    scale: str
    portable: bool = False
    measures: list[Measure] | None = None
    """Of a finished run."""
    pictures: dict[str, Json] | None = None
    tables: dict[str, dict[str, list[Any]]] | None = None
    """Both are kept for finished runs of outside code alone, since the built-in kinds are at hand everywhere."""

    @classmethod
    def of(cls, spec: Spec) -> Self:
        problem = spec.problem
        return cls(problem.iterations, problem.spans, problem.charts(spec), problem.comparison_scale, spec.portable)

    @classmethod
    def from_json(cls, data: Json | None) -> "Description | None":
        return None if data is None else _DESCRIPTION.validate_python(data)

    def to_json(self) -> Json:
        """Strict JSON, in which an infinite measure is the text `Infinity`."""
        return json.loads(json.dumps(self, default=_fields_or_list), parse_constant=str)


_DESCRIPTION, MEASURES = TypeAdapter(Description), TypeAdapter(list[Measure])


def _fields_or_list(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else dict(value) if isinstance(value, Mapping) else vars(value)


@dataclass(repr=False, eq=False)
class Run:
    """A run, in memory or in a store. It answers from what was stored with it, and else asks its kinds."""

    spec: Spec
    metrics: Columns
    events: list[Json]
    strategies: Mapping[int, Floats] = field(default_factory=dict)
    """The strategy behind each `held_out` point, by iteration."""
    state: State | None = None
    status: str = "finished"
    id: str | None = None
    """Set if the run is stored on a server."""
    engine_version: int = ENGINE_VERSION
    versions: Mapping[str, int] = field(default_factory=dict)
    """Those of its problem and its learner."""
    stored_summary: Json | None = None
    stored_description: Description | None = None
    sources: Sources = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.versions = self.versions or self.spec.versions

    @property
    def column_names(self) -> Sequence[str]:
        return [name for name in self.metrics if name != "iteration"]

    @cached_property
    def description(self) -> Description:
        return self.stored_description or (Description.of(self.spec) if self.spec.usable else self._guessed())

    @cached_property
    def summary(self) -> Json:
        """A summary with no description beside it is from before 0.3.0, which judged recovery by the luckiest trial."""
        stored = self.stored_summary
        if stored is not None and (self.stored_description or not self.spec.usable):
            return stored
        if self.spec.usable:
            return (stored or {}) | self.spec.problem.summarize(self)
        if not {"held_out", "invalid"} <= set(self.column_names):
            return {}
        return search_summary(self.metrics, self.description.spans, None)

    @cached_property
    def measures(self) -> list[Measure]:
        if self.stored_description and self.stored_description.measures is not None:
            return self.stored_description.measures
        if self.spec.usable:
            return self.spec.problem.measures(self.summary)
        return search_measures(self.summary) if {"final", "phases"} <= self.summary.keys() else []

    def part_of_state(self, keys: Sequence[str]) -> State:
        """A stored run spares itself the rest, which may be large."""
        return {key: value for key, value in (self.state or {}).items() if key in keys}

    def pictures(self) -> Mapping[str, Json]:
        return self._extra("pictures")

    def tables(self) -> Mapping[str, Mapping[str, Sequence[Any]]]:
        return self._extra("tables")

    def _extra(self, hook: str) -> Any:
        if (stored := getattr(self.stored_description, hook, None)) is not None:
            return stored
        return getattr(self.spec.problem, hook)(self) if self.spec.usable else {}

    def replay(self, request: Mapping[str, str]) -> Json:
        for difference in version_differences(self.spec, self.engine_version, self.versions):
            raise OtherVersion(f"this run cannot be replayed: {difference}")
        return self.spec.problem.replay(self, request)

    def description_to_store(self) -> Json | None:
        """A fault in a plug-in's charts or pictures must not lose its run. It shows when they are asked for."""
        description = None
        with suppress(Exception):
            if self.stored_description or self.spec.usable:
                description = self.description
            if description and description.measures is None and self.status == "finished":
                description = replace(description, measures=self.measures)
                if not self.spec.is_built_in:
                    description = replace(description, pictures=as_plain(self.pictures()))
                    description = replace(description, tables=as_plain(self.tables()))
        return description.to_json() if description else None

    @property
    def identity(self) -> Json:
        """All that decides its results, but for the seed. Settings added since it ran count at their defaults."""
        spec = (self.spec.validated if self.spec.usable else self.spec).to_dict()
        versions: Json = dict(self.versions)
        for role, source in sorted(self.sources.items()):
            owner = role if role in ROLES else "problem"
            versions[owner] = f"{versions[owner]}+{source}"
        return {role: spec[role] | {"kind_version": versions[role]} for role in ROLES}

    def version_differences(self) -> list[str]:
        versions = version_differences(self.spec, self.engine_version, self.versions)
        return versions or source_differences(self.spec, self.sources)

    def require_same_versions(self, done: str) -> None:
        for difference in self.version_differences():
            raise OtherVersion(f"this run cannot be {done}: {difference}")

    def _guessed(self) -> Description:
        """For a run from before 0.3.0 whose kind is gone. Its settings stand for its scale, which is unknown."""
        names = self.column_names
        charts = [
            Chart(name, name, (Series(name, name),)) for name in names if name not in {"best", "mean", "held_out"}
        ]
        phases = (self.stored_summary or {}).get("phases", ())
        settings = json.dumps(self.spec.to_dict()["problem"], sort_keys=True).encode()
        return Description(
            len(self.metrics["iteration"]),
            [Span(phase["label"], phase["first"], phase["last"]) for phase in phases],
            ([fitness_chart(None)] if "held_out" in names or not names else []) + charts[:MOST_CHARTS_OF_UNKNOWN_KINDS],
            f"{self.spec.kind('problem')} (settings {hashlib.sha256(settings).hexdigest()[:6]})",
        )


class OtherVersion(InputError):
    """The run was made by another version of its problem, its learner or the engine."""


def version_differences(spec: Spec, engine_version: int, versions: Mapping[str, int]) -> list[str]:
    """Why a run that was made by these versions would give other results here."""
    parts = [("the engine", engine_version, ENGINE_VERSION)]
    parts += [(f"the {role} '{spec.kind(role)}'", versions[role], now) for role, now in spec.versions.items()]
    return [
        f"it was made by version {then} of {part}, and this is version {now}"
        for part, then, now in parts
        if then != now
    ]
