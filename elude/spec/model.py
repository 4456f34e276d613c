"""A validated spec of one run."""

import secrets
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, Field, StringConstraints, field_validator

from elude import kinds
from elude.contracts import BaseLearner, BaseProblem, Json
from elude.errors import Fault, SpecError, suggest
from elude.settings import MAX_ITERATIONS, Settings
from elude.spec.faults import validate

ROLES = ("problem", "learner")
MAX_SEED = 2**53 - 1
"""The largest whole number that every JSON reader keeps exact."""


def _as_text(text: str) -> str:
    if "\0" in text:
        raise ValueError("text cannot hold a NUL character")
    # macOS writes an accent as a separate mark; both forms should match the same search.
    return unicodedata.normalize("NFC", text)


Text = AfterValidator(_as_text)
Name = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200), Text]
Tag = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100), Text]
Notes = Annotated[str, StringConstraints(max_length=20_000), Text]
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
        return [value] if isinstance(value, str) else [] if value is None else value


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
        return ("on" if value else "off") if isinstance(value, bool) else value


@dataclass(frozen=True)
class Spec:
    labels: Labels
    seed: int
    fan_out: Literal["auto", "on", "off"]
    problem: BaseProblem
    learner: type[BaseLearner]
    learner_settings: Any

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
        learner_kind.check(settings["learner"], problem)
        return cls(outline.labels_alone(), seed, outline.fan_out, problem, learner_kind, settings["learner"])

    @property
    def name(self) -> str:
        return self.labels.name or f"{self.learner.name_with(self.learner_settings)} on {self.problem.kind}"

    @property
    def is_ours(self) -> bool:
        """Whether it runs nothing but elude's own code."""
        return kinds.problems.is_ours(self.problem.kind) and kinds.learners.is_ours(self.learner.kind)

    def to_dict(self) -> Json:
        """Plain data with every default written out, which `parse` reads back as the same run."""
        return self.labels.model_dump() | {
            "seed": self.seed,
            "fan_out": self.fan_out,
            "problem": {"kind": self.problem.kind} | self.problem.settings.model_dump(mode="json"),
            "learner": {"kind": self.learner.kind} | self.learner_settings.model_dump(mode="json"),
        }

    def extended(self, iterations: int = 0, phases: Sequence[Any] = ()) -> "Spec":
        problem = {"kind": self.problem.kind} | self.problem.extended(iterations, phases)
        return Spec.parse(self.to_dict() | {"problem": problem})


def _learner_kind(block: Mapping[Any, Any], usual: str) -> type[BaseLearner]:
    name = _kind_in(block, "learner", usual)
    try:
        return kinds.learners.get(name)
    except kinds.MissingKind:
        for key, field in kinds.learners.get(usual).Settings.model_fields.items():
            if name in get_args(field.annotation):
                fix = f"write {{kind: {usual}, {key}: {name}}}"
                raise kinds.MissingKind.at("learner.kind", f"'{name}' is a {key} of '{usual}'; {fix}") from None
        raise


def _kind_in(block: Mapping[Any, Any], role: str, default: str | None) -> str:
    name = block.get("kind", default)
    if not isinstance(name, str):
        known = kinds.registries[role].names()
        raise SpecError.at(f"{role}.kind", f"name the kind of {role}; {suggest('', known)}")
    return name.strip().lower()
