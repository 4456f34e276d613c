"""The names of tasks and senses, the raw counts, and the normalisers that turn them into fitness."""

import re
from collections.abc import Iterable
from typing import Annotated, Any, Literal, NamedTuple, get_args

from pydantic import BeforeValidator, Field, TypeAdapter, ValidationError

from elude.core.contracts import Floats
from elude.core.errors import InputError, suggest
from elude.core.settings import Settings

Task = Literal["grazing", "awareness", "survival", "hunting"]
Sense = Literal["food", "agents", "carnivores", "obstacles"]
TASKS: tuple[Task, ...] = get_args(Task)
SENSES: tuple[Sense, ...] = get_args(Sense)


def _names_from(known: tuple[str, ...], noun: str, once: bool = False) -> BeforeValidator:
    """Reads a list of names, or text such as `Grazing + survival`."""

    def read(given: Any) -> tuple[str, ...]:
        parts = [given] if isinstance(given, str) else given
        if not isinstance(parts, list | tuple | set | frozenset) or not all(isinstance(part, str) for part in parts):
            raise ValueError(f"expected a list of {noun} names, such as [{known[0]}, {known[2]}]")
        names = [name for part in parts for name in re.split(r"[+,\s]+", part.lower()) if name]
        for name in names:
            if name not in known:
                raise ValueError(f"unknown {noun} '{name[:40]}'; {suggest(name, known)}")
            if once and names.count(name) > 1:
                raise ValueError(f"'{name}' is listed more than once, which gives it no more weight; keep one")
        return tuple(name for name in known if name in names)

    return BeforeValidator(read)


Tasks = Annotated[tuple[Task, ...], Field(min_length=1), _names_from(TASKS, "task", once=True)]
Senses = Annotated[tuple[Sense, ...], _names_from(SENSES, "sense")]
_TASKS: TypeAdapter[tuple[Task, ...]] = TypeAdapter(Tasks)


def read_tasks(tasks: str | Iterable[str]) -> tuple[Task, ...]:
    try:
        return _TASKS.validate_python(tasks)
    except ValidationError as error:
        cause = error.errors()[0].get("ctx", {}).get("error", f"name at least one of {', '.join(TASKS)}")
        raise InputError(f"tasks: {cause}") from None


class Counts(NamedTuple):
    """What happened in each world."""

    food: Floats
    collisions: Floats
    deaths: Floats
    credits: Floats
    travel: Floats


class Normalisers(Settings):
    """The raw counts that mark the ends of the fitness scale. `elude calibrate` finds them for a changed world."""

    food: float | None = Field(None, gt=0)
    """Food eaten for full marks in grazing. Default: 220 for every 6000 agent-steps."""
    collisions: float | None = Field(None, gt=0)
    """Collisions at which awareness scores 0. Default: 50 for every 6000 agent-steps."""
    deaths: float | None = Field(None, gt=0)
    """Deaths at which survival scores 0. Default: 300 for every 6000 agent-steps."""
    credits: float | None = Field(None, gt=0)
    """Credits for full marks in hunting. Default: 100 for every 6000 agent-steps."""
    travel: float | None = Field(None, ge=0)
    """Travel below which awareness scores 0. Default: 5/6 of the most that the agents can travel."""
