"""The JSON Schema of a spec, over every installed kind. It drives editors and the dashboard's form."""

from typing import Any, Self

from pydantic import BaseModel, Field, model_validator

from elude import kinds
from elude.core.contracts import BaseProblem, Json, Kind
from elude.core.errors import SpecError
from elude.core.settings import FromFile, FromRuns, Settings
from elude.spec.model import Outline
from elude.spec.references import FILE_ENDING, FILLS, RUNS_KEY
from elude.spec.sweeps.settings import SweepSettings


class EarlierRun(Settings):
    """A strategy from an earlier run: by default the one with the highest `held_out` in its last phase."""

    run: Any
    """On a server, the run's id. For `elude run`, the path of a saved result. In Python, also the result itself."""
    phase: int | None = Field(None, ge=1)
    """Take the best of this phase instead, counting from 1."""
    iteration: int | None = Field(None, ge=1)
    """Take the strategy recorded nearest to this iteration instead."""

    @model_validator(mode="before")
    @classmethod
    def _run_alone(cls, value: Any) -> Any:
        return value if isinstance(value, dict) else {"run": value}

    @model_validator(mode="after")
    def _one_moment(self) -> Self:
        if self.phase and self.iteration:
            raise ValueError("give either phase or iteration, not both")
        return self


def spec_schema() -> Json:
    """Each kind's settings stand under `$defs` as `problem.NAME` or `learner.NAME`, with no references inside."""
    schema = schema_of(Outline)
    properties, blocks = schema["properties"], dict[str, Json]()
    for registry in (kinds.problems, kinds.learners):
        role, usable = registry.role, registry.usable()
        blocks |= {f"{role}.{name}": _kind_schema(name, kind) for name, kind in usable.items()}
        choices = [*({"$ref": f"#/$defs/{role}.{name}"} for name in usable), {"enum": list(usable)}]
        properties[role] = {"description": properties[role]["description"], "anyOf": choices}
    properties["sweep"] = schema_of(SweepSettings)
    return schema | {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "elude spec", "$defs": blocks}


def schema_here(kind: str) -> Json:
    """That of an installed kind such as `problem.maze`. Any other has an empty one, and validation will refuse it."""
    role, _, name = kind.partition(".")
    try:
        return _kind_schema(name, kinds.registries[role].get(name))
    except (SpecError, KeyError):
        return {}


def _kind_schema(name: str, kind: type[Kind]) -> Json:
    schema = schema_of(kind.Settings)
    about = (kind.__doc__ or "").strip().partition("\n")[0]
    schema |= {"title": name, "description": about, "x-family": kind.family}
    schema["properties"] = {"kind": {"const": name, "description": about}} | schema.get("properties", {})
    if issubclass(kind, BaseProblem):
        schema |= {"required": ["kind", *schema.get("required", [])], "x-learner": kind.default_learner}
    return schema


def _references_to(properties: Json) -> Json:
    """Settings that are replaced before validation. A stored spec never has them, which `writeOnly` says."""
    references = {}
    for name, schema in properties.items():
        marks = [part.get("x-reference") for part in (schema, *schema.get("anyOf", ()))]
        shared = {"writeOnly": True, FILLS: name}
        if FromFile.name in marks:
            about = f"A file whose text the client sends as `{name}`."
            references[name + FILE_ENDING] = {"type": "string", "description": about} | shared
        if FromRuns.name in marks:
            about = "Earlier runs whose strategies the archive starts with."
            items = {"anyOf": [{"type": "string"}, schema_of(EarlierRun)]}
            references[RUNS_KEY] = {"type": "array", "items": items, "description": about} | shared
    return references


def schema_of(model: type[BaseModel]) -> Json:
    schema = dict(model.model_json_schema())
    definitions = schema.pop("$defs", {})
    inlined: Json = _inlined(schema, definitions)
    return inlined


def _inlined(part: Any, definitions: Json) -> Any:
    """`part` with references written out, since two kinds may name their blocks alike. Recursion ends in anything."""
    if isinstance(part, list):
        return [_inlined(item, definitions) for item in part]
    if not isinstance(part, dict):
        return part
    own = {key: _inlined(value, definitions) for key, value in part.items() if key not in {"$ref", "discriminator"}}
    if own.get("type") == "object" and "properties" in own:
        own["properties"] |= _references_to(own["properties"])
    if "$ref" not in part:
        return own
    others = dict(definitions)
    return _inlined(others.pop(part["$ref"].rpartition("/")[2], {}), others) | own
