"""What is typed into the form's free-form fields. A draft holds it as `{"$yaml": TEXT}`, as pages cannot read YAML."""

from typing import Any

from elude.core.errors import SpecError
from elude.spec import yaml_text

MARK = "$yaml"


def with_typed_read(data: Any, path: tuple[Any, ...] = ()) -> Any:
    if isinstance(data, list):
        return [with_typed_read(item, (*path, index)) for index, item in enumerate(data)]
    if not isinstance(data, dict):
        return data
    if not path or not isinstance(text := data.get(MARK), str):
        return {key: with_typed_read(value, (*path, key)) for key, value in data.items()}
    try:
        return yaml_text.read(text)
    except SpecError as error:
        raise SpecError.at(".".join(map(str, path)), error.faults[0].message) from None
