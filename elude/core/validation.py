"""Turning pydantic's errors into messages that name the field and the likely fix."""

import re
import reprlib
from collections.abc import Iterator, Sequence
from datetime import date
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails
from pydantic_core.core_schema import ErrorType

from elude.core.errors import Fault, SpecError, suggest
from elude.core.settings import FromFile

Model = TypeVar("Model", bound=BaseModel)

MOST_FAULTS = 20
COMMA_FIX = "write numbers with a decimal point and no thousands separator, as in 0.5 or 1000"
WANTED = {
    "int_.*": "should be a whole number",
    "(float|decimal)_(type|parsing)": "should be a number",
    "finite_number": "should be a finite number",
    "bool_.*": "should be true or false",
    "greater_than": "should be above {gt}",
    "greater_than_equal": "should be at least {ge}",
    "less_than": "should be below {lt}",
    "less_than_equal": "should be at most {le}",
    "multiple_of": "should be a multiple of {multiple_of}",
    "string_(type|unicode)": "should be text",
    "string_too_short": "needs at least {min_length} characters",
    "string_too_long": "takes at most {max_length} characters",
    "string_pattern_mismatch": "should be of the form {pattern}",
    "too_short": "needs at least {min_length} values",
    "too_long": "takes at most {max_length} values",
    "(list|tuple|set|frozen_set|iterable)_type": "should be a list, in square brackets",
    "(model|model_attributes|dataclass|dict|mapping)_type": "should be a block of 'key: value' settings",
    "union_tag_invalid": "its {discriminator} should be one of {expected_tags}",
    "union_tag_not_found": "needs a {discriminator}",
}
"""By pydantic's type of error."""


def validate(model: type[Model], data: object, prefix: str = "") -> Model:
    """`data` as a `model`. A validator that raises `SpecError` names a field relative to its own block."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        details = error.errors(include_url=False)
        # A list whose only item is faulty is also too short.
        around = {detail["loc"][:depth] for detail in details for depth in range(len(detail["loc"]))}
        details = [detail for detail in details if not (detail["type"] == "too_short" and detail["loc"] in around)]
        # A misspelt key is also a missing one; the misspelling is the cause.
        details.sort(key=lambda detail: (detail["type"] != "extra_forbidden", not _is_bare_list(detail)))
        faults: dict[str, Fault] = {}
        for detail in details[:MOST_FAULTS]:
            for fault in _faults(model, detail, prefix):
                faults.setdefault(fault.field, fault)
        raise SpecError(*faults.values()) from None


def _faults(model: type[BaseModel], detail: ErrorDetails, prefix: str) -> Iterator[Fault]:
    kind, cause = detail["type"], detail.get("ctx", {}).get("error")
    unknown_key = kind in {"extra_forbidden", "invalid_key"}
    path, block = _follow(model, detail["loc"][:-1] if unknown_key else detail["loc"])
    path = [prefix, *path, *(str(key)[:100] for key in detail["loc"][-1:] if unknown_key)]

    if isinstance(cause, SpecError):
        for fault in cause.faults:
            yield Fault(".".join(filter(None, [*path, fault.field])), fault.message)
        return
    message = f"unknown setting; {_fix_for_key(path[-1], model, block)}" if unknown_key else explained(detail)
    yield Fault(".".join(filter(None, path)), message)


def explained(detail: ErrorDetails) -> str:
    """What is wrong with one value, whichever of pydantic's checks found it."""
    kind, given, context = detail["type"], detail["input"], detail.get("ctx", {})
    shown = "nothing" if given is None else reprlib.repr(list(given) if isinstance(given, tuple) else given)
    if _is_bare_list(detail):
        return f"a list goes in square brackets, as in [{given[:200]}]"
    if kind == "missing":
        return "one more value is needed" if isinstance(given, list | tuple) else "this setting is required; add it"
    if kind in {"value_error", "assertion_error"}:
        return str(context["error"])
    if kind == "string_type" and isinstance(given, int | float | date):
        return f"{shown} was not read as text; put it in quotes"
    if isinstance(given, str) and re.fullmatch(r"\s*[-+]?[\d.]+(,\d+)+\s*", given[:100]):
        return f"{given!r} has a comma; {COMMA_FIX}"
    if kind in {"literal_error", "enum"}:
        choices = re.findall(r"'([^']*)'", str(context["expected"])) or [str(context["expected"])]
        return f"{shown} is not known; {suggest(given, choices)}"
    if kind not in get_args(ErrorType):  # a plug-in's own, in its author's words
        return detail["msg"]
    wanted = next((words for kinds, words in WANTED.items() if re.fullmatch(kinds, kind)), "does not fit here")
    values = {name: _limit(value) for name, value in context.items()}
    return re.sub(r"( 1 \w+)s$", r"\1", wanted.format_map(values)) + f"; got {shown}"


def _limit(value: object) -> str:
    return f"{value:,}".removesuffix(".0") if isinstance(value, int | float) else str(value)


def _is_bare_list(detail: ErrorDetails) -> bool:
    """Whether a list was wanted, and numbers were given with nothing but commas around them."""
    given = detail["input"]
    numbers = isinstance(given, str) and re.fullmatch(r"[-+\d.]+(, +[-+\d.]+)+", given[:200])
    return bool(numbers) and detail["type"] in {"list_type", "tuple_type"}


def _fix_for_key(key: str, model: type[BaseModel], block: type[BaseModel]) -> str:
    if hint := getattr(block, "mistaken_keys", {}).get(key):
        return str(hint)
    filled = block.model_fields.get(target := key.removesuffix("_file"))
    if filled and any(
        FromFile in get_args(each) for each in (filled.rebuild_annotation(), *get_args(filled.annotation))
    ):
        return f"only the command line, elude.run and the client read files; here, give the file's text as '{target}'"
    fix = suggest(key, block.model_fields)
    if fix.endswith("?"):
        return fix
    homes = (name for name, field in block.model_fields.items() if key in _fields_within(field.annotation))
    if home := next(homes, None):
        return f"it belongs under '{home}'"
    return f"it belongs further out; check the indentation, or {fix}" if key in model.model_fields else fix


def _follow(model: type[BaseModel], location: Sequence[int | str]) -> tuple[list[str], type[BaseModel]]:
    """The location without pydantic's labels for union members, and the innermost block on it."""
    path, candidates = [], [model]
    for step in location:
        if holder := next((block for block in candidates if step in block.model_fields), None):
            candidates = list(_models_in(holder.model_fields[str(step)].annotation))
        elif member := next((block for block in candidates if block.__name__ in str(step)), None):
            candidates = [member]
            continue
        elif re.search(r"[\[(]|^(constrained-\w+|int|float|str|bool)$", str(step)):
            continue
        path.append(str(step)[:100])
        model = candidates[0] if candidates else model
    return path, candidates[0] if candidates else model


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)


def _fields_within(annotation: Any) -> set[str]:
    return {name for block in _models_in(annotation) for name in block.model_fields}
