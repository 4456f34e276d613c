"""The JSON Schema of a spec, over every installed kind. It drives editors and the dashboard's form."""

from typing import Any

from pydantic import BaseModel

from elude import kinds
from elude.contracts import BaseProblem, Json, Kind
from elude.runs.earlier import EarlierRun
from elude.spec.model import Outline
from elude.sweeps.settings import SweepSettings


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


def _kind_schema(name: str, kind: type[Kind]) -> Json:
    schema = schema_of(kind.Settings)
    about = (kind.__doc__ or "").strip().partition("\n")[0]
    schema |= {"title": name, "description": about, "x-family": kind.family}
    schema["properties"] = {"kind": {"const": name, "description": about}} | schema.get("properties", {})
    if issubclass(kind, BaseProblem):
        schema |= {"required": ["kind", *schema.get("required", [])], "x-learner": kind.default_learner}
    _add_shorthands(schema["properties"])
    return schema


def _add_shorthands(properties: Json) -> None:
    """Settings that are replaced before validation. A stored spec never has them, which `writeOnly` says."""
    if "map" in properties:
        about = "A file whose text the client sends as `map`."
        properties["map_file"] = {"type": "string", "description": about, "writeOnly": True}
    if "strategies" in (archive := properties.get("archive", {}).get("properties", {})):
        about = "Earlier runs whose strategies the archive starts with."
        items = {"anyOf": [{"type": "string"}, schema_of(EarlierRun)]}
        archive["from_runs"] = {"type": "array", "items": items, "description": about, "writeOnly": True}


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
    if "$ref" not in part:
        return own
    others = dict(definitions)
    return _inlined(others.pop(part["$ref"].rpartition("/")[2], {}), others) | own
