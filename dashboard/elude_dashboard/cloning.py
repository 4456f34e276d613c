"""A stored spec as a person would have written it, which is the form in which a copy can be changed freely."""

from contextlib import suppress
from typing import Any

from elude.core.contracts import Json
from elude.core.errors import SpecError
from elude.spec.model import ROLES, Spec


def copy_of_run(stored: Json, schema: Json) -> Json:
    """Without its defaults, which another kind or a `kind` axis would refuse. That must leave it the same run."""
    kinds = {role: schema["$defs"].get(f"{role}.{stored[role]['kind']}", {}) for role in ROLES}
    short: Json = _without_defaults(stored, {"properties": schema["properties"] | kinds})
    with suppress(SpecError):
        if Spec.parse(short).to_dict() == Spec.parse(stored).to_dict():
            return short
    return stored


def copy_of_sweep(stored: Json) -> Json:
    """Adding seeds lists them all. As a count, they follow the copy's own seed again."""
    seeds, first = stored["sweep"].get("seeds"), stored["seed"]
    if isinstance(seeds, list) and seeds == list(range(first, first + len(seeds))):
        return stored | {"sweep": stored["sweep"] | {"seeds": len(seeds)}}
    return stored


def _without_defaults(value: Any, schema: Json) -> Any:
    if len(choices := [each for each in schema.get("anyOf", ()) if each.get("type") != "null"]) == 1:
        schema = choices[0]
    if isinstance(value, list) and "properties" in schema.get("items", ()):
        return [_without_defaults(item, schema["items"]) for item in value]
    if not isinstance(value, dict):
        return value
    kept = {}
    for key, item in value.items():
        own = schema.get("properties", {}).get(key, {})
        short = _without_defaults(item, own)
        # A block that a factory makes has no default in the schema.
        usual = own.get("default", {} if "properties" in own else ...)
        if usual not in (item, short) or key in schema.get("required", ()):
            kept[key] = short
    return kept
