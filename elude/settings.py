"""The base of every block in a spec."""

from typing import Any, ClassVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationInfo, field_validator

MAX_ITERATIONS = 10_000_000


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
