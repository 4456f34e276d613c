"""The base of every block in a spec."""

import unicodedata
from dataclasses import dataclass
from datetime import date
from numbers import Real
from typing import Annotated, Any, ClassVar, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    GetJsonSchemaHandler,
    StringConstraints,
    ValidationInfo,
    field_validator,
)

MAX_ITERATIONS = 10_000_000


@dataclass(frozen=True)
class Reference:
    """Marks a setting, as in `Annotated[str, FromFile]`, whose value a spec may give by reference."""

    name: str

    def __get_pydantic_json_schema__(self, core_schema: Any, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        return handler(core_schema) | {"x-reference": self.name}


FromFile = Reference("file")
"""A text setting `x` may be given as `x_file`, which the client reads."""
FromRuns = Reference("runs")
"""A list of strategies takes more from the runs that `from_runs` names beside it."""


def _spelt_out(value: Any) -> Any:
    """In Python a name may be a number or a date."""
    return str(value) if isinstance(value, Real | date) else value


def _as_text(text: str) -> str:
    if "\0" in text:
        raise ValueError("text cannot hold a NUL character")
    # macOS writes an accent as a separate mark; both forms should match the same search.
    return unicodedata.normalize("NFC", text)


Text, SpeltOut = AfterValidator(_as_text), BeforeValidator(_spelt_out)
Name = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200), Text, SpeltOut]


class Settings(BaseModel):
    """Refuses unknown keys, NaN and infinity. A field's docstring becomes its help in the form and the reference."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True)

    mistaken_keys: ClassVar[dict[str, str]] = {}
    """For keys that people expect here, what to write instead."""

    def in_effect(self, stored: dict[str, Any]) -> dict[str, Any]:
        """`stored`, which is these settings as plain data, without what others override and with one spelling.

        Two cells of a sweep for which this is equal would be the same run, so the sweep is refused.
        """
        return stored

    @field_validator("*", mode="before")
    @classmethod
    def _true_is_no_number(cls, value: Any, info: ValidationInfo) -> Any:
        if isinstance(value, bool):
            wanted = cls.model_fields[str(info.field_name)].annotation
            if not {bool, Any} & {wanted, *get_args(wanted)}:
                raise ValueError(f"'{str(value).lower()}' does not fit here: this setting is not a switch")
        return value
