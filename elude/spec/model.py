"""The spec of one run."""

import secrets
from collections.abc import Mapping, Sequence
from copy import deepcopy
from datetime import date
from functools import cached_property
from numbers import Real
from typing import Annotated, Any, Literal, get_args

from pydantic import Field, StringConstraints, field_validator

from elude import kinds
from elude.core.contracts import BaseLearner, BaseProblem, Json
from elude.core.errors import Fault, SpecError, suggest
from elude.core.registry import MissingKind
from elude.core.settings import MAX_ITERATIONS, Name, Settings, SpeltOut, Text
from elude.core.validation import validate

ROLES = ("problem", "learner")
FIRST_VERSIONS = dict.fromkeys(ROLES, 1)
"""Those of every run that was stored with none."""
MAX_SEED = 2**53 - 1
"""The largest whole number that every JSON reader keeps exact."""


Tag = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100), Text, SpeltOut]
Notes = Annotated[str, StringConstraints(max_length=20_000), Text, SpeltOut]
Seed = Annotated[int, Field(ge=0, le=MAX_SEED)]


class Labels(Settings):
    """What people call a run. It has no bearing on the result."""

    name: Name = ""
    """Shown in lists and titles."""
    tags: list[Tag] = Field([], max_length=50)
    """Words to filter by."""
    notes: Notes = ""
    """Free text."""

    def labels_alone(self) -> "Labels":
        return Labels.model_construct(name=self.name, tags=self.tags, notes=self.notes)

    @field_validator("name", "notes", mode="before")
    @classmethod
    def _left_empty(cls, value: Any) -> Any:
        return "" if value is None else value

    @field_validator("tags", mode="before")
    @classmethod
    def _one_without_a_list(cls, value: Any) -> Any:
        return [value] if isinstance(value, str | Real | date) else [] if value is None else value


class Outline(Labels):
    """One run: a learner on a problem."""

    seed: Seed | None = None
    """Equal specs and seeds give equal results. If absent, one is drawn and stored."""
    fan_out: Literal["auto", "on", "off"] = "auto"
    """Whether other workers share a generation's evaluations; `auto` does so when it pays. Results are the same."""
    problem: dict[Any, Any]
    """What is to be learned."""
    learner: dict[Any, Any] = {}  # noqa: RUF012 (pydantic copies defaults)
    """What learns it. If absent, the problem's usual learner."""

    @field_validator("problem", "learner", mode="before")
    @classmethod
    def _kind_alone(cls, value: Any) -> Any:
        return {"kind": value} if isinstance(value, str) else {} if value is None else value

    @field_validator("fan_out", mode="before")
    @classmethod
    def _switch(cls, value: Any) -> Any:
        word = str(value).lower()
        return {"true": "on", "yes": "on", "false": "off", "no": "off"}.get(word, word)


class Spec:
    """One run's spec. One that was stored is plain data, and is validated only when its kinds are asked for."""

    def __init__(self, labels: Labels, seed: int, fan_out: str, stored: Json | None = None) -> None:
        self.labels, self.seed, self.fan_out, self._stored = labels, seed, fan_out, stored

    @classmethod
    def stored(cls, data: Json) -> "Spec":
        """From what `to_dict` gave, in any version and with any plug-ins."""
        labels = Labels.model_construct(name=data["name"], tags=data["tags"], notes=data["notes"])
        return cls(labels, data["seed"], data["fan_out"], data)

    @classmethod
    def of(cls, outline: Outline, seed: int, problem: BaseProblem, learner: type[BaseLearner], settings: Any) -> "Spec":
        spec = cls(outline.labels_alone(), seed, outline.fan_out)
        spec.problem, spec.learner, spec.learner_settings = problem, learner, settings
        return spec

    @classmethod
    def parse(cls, data: object) -> "Spec":
        """Validates plain data, raising `SpecError` with every fault that it finds."""
        outline = validate(Outline, data)
        problem_kind = kinds.problems.get(_kind_in(outline.problem, "problem", None))
        learner_kind = _learner_kind(outline.learner, problem_kind.default_learner)
        if learner_kind.family != problem_kind.family:
            suited = [name for name, kind in kinds.learners.usable().items() if kind.family == problem_kind.family]
            message = f"'{learner_kind.kind}' cannot learn '{problem_kind.kind}'; use one of: {', '.join(suited)}"
            raise SpecError.at("learner.kind", message)

        called = kinds.called_by(problem_kind.kind, outline.problem, learner_kind.kind)
        if any(kinds.registries[role].is_kept_out(name) for role, name in called.items()):
            problem_kind = kinds.problems.apart(problem_kind.kind)

        settings, faults = {}, list[Fault]()
        for role, kind in (("problem", problem_kind), ("learner", learner_kind)):
            block = {key: value for key, value in getattr(outline, role).items() if key != "kind"}
            try:
                settings[role] = validate(kind.Settings, block, role)
            except SpecError as error:
                faults += error.faults
        if faults:
            raise SpecError(*faults)

        seed = secrets.randbelow(2**31) if outline.seed is None else outline.seed
        problem = problem_kind(settings["problem"], seed)
        if not 1 <= problem.iterations <= MAX_ITERATIONS:
            raise SpecError.at("problem", f"a run has 1 to {MAX_ITERATIONS:,} iterations, not {problem.iterations:,}")
        problem.check_learner(learner_kind)
        learner_kind.check(settings["learner"], problem)
        return cls.of(outline, seed, problem, learner_kind, settings["learner"])

    @cached_property
    def validated(self) -> "Spec":
        return Spec.parse(self._stored) if self._stored else self

    @cached_property
    def usable(self) -> bool:
        """Whether its kinds are here, and still take these settings."""
        try:
            return bool(self.validated)
        except SpecError:
            return False

    @cached_property
    def problem(self) -> BaseProblem:
        return self.validated.problem

    @cached_property
    def learner(self) -> type[BaseLearner]:
        return self.validated.learner

    @cached_property
    def learner_settings(self) -> Any:
        return self.validated.learner_settings

    def kind(self, role: str) -> str:
        """The name of its problem or its learner."""
        return str(self._stored[role]["kind"] if self._stored else getattr(self, role).kind)

    @property
    def versions(self) -> dict[str, int]:
        """Those that its kinds have here."""
        return versions_here(self._stored) if self._stored else {role: getattr(self, role).version for role in ROLES}

    @property
    def name(self) -> str:
        if self.labels.name:
            return self.labels.name
        learner = self.learner.name_with(self.learner_settings) if self.usable else self.kind("learner")
        return f"{learner} on {self.kind('problem')}"

    @property
    def kinds(self) -> dict[str, str]:
        """The name of every kind that it uses, by role."""
        named = {role: self.kind(role) for role in ROLES}
        settings = self._stored["problem"] if self._stored else dict(self.problem.settings)
        return named | kinds.called_by(named["problem"], settings, named["learner"])

    @property
    def portable(self) -> bool:
        return all(kinds.registries[role].get(name).portable for role, name in self.kinds.items())

    @property
    def is_built_in(self) -> bool:
        return all(kinds.registries[role].built_in(name) for role, name in self.kinds.items())

    @property
    def is_ours(self) -> bool:
        """Whether it runs nothing but elude's own code."""
        return all(kinds.registries[role].is_ours(name) for role, name in self.kinds.items())

    @property
    def thread_safe(self) -> bool:
        """Whether it can run on any thread."""
        problem = kinds.problems.is_ours(self.problem.kind) or getattr(self.problem, "releases_gil", False)
        return problem and kinds.learners.is_ours(self.learner.kind)

    def to_dict(self) -> Json:
        """Plain data with every default written out, which `parse` reads back as the same run."""
        return deepcopy(self._stored) or self.labels.model_dump() | {
            "seed": self.seed,
            "fan_out": self.fan_out,
            "problem": {"kind": self.problem.kind} | self.problem.settings.model_dump(mode="json"),
            "learner": {"kind": self.learner.kind} | self.learner_settings.model_dump(mode="json"),
        }

    def __reduce__(self) -> tuple[Any, ...]:
        return Spec.stored, (self.to_dict(),)

    def extended(self, iterations: int = 0, phases: Sequence[Any] = ()) -> "Spec":
        problem = {"kind": self.problem.kind} | self.problem.extended(iterations, phases)
        return Spec.parse(self.to_dict() | {"problem": problem})


def versions_here(stored: Json) -> dict[str, int]:
    return {role: kinds.registries[role].get(stored[role]["kind"]).version for role in ROLES}


def _learner_kind(block: Mapping[Any, Any], usual: str) -> type[BaseLearner]:
    name = _kind_in(block, "learner", usual)
    try:
        return kinds.learners.get(name)
    except MissingKind:
        for key, field in kinds.learners.get(usual).Settings.model_fields.items():
            if name in get_args(field.annotation):
                fix = f"write {{kind: {usual}, {key}: {name}}}"
                raise MissingKind.at("learner.kind", f"'{name}' is a {key} of '{usual}'; {fix}") from None
        raise


def _kind_in(block: Mapping[Any, Any], role: str, default: str | None) -> str:
    name = block.get("kind", default)
    if not isinstance(name, str):
        known = kinds.registries[role].names()
        raise SpecError.at(f"{role}.kind", f"name the kind of {role}; {suggest('', known)}")
    return name.strip().lower()
