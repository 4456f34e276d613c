"""Errors whose message is meant for the user."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches


class EludeError(Exception):
    """Something went wrong that the message explains; no traceback is needed."""


class InputError(EludeError, ValueError):
    """The user's input is at fault."""


@dataclass(frozen=True)
class Fault:
    """One thing wrong with a spec. `field` is a dotted path such as `problem.phases.0.tasks`, or empty."""

    field: str
    message: str
    line: int | None = None

    def __str__(self) -> str:
        place = ", ".join(filter(None, [f"line {self.line}" if self.line else "", self.field]))
        return f"{place}: {self.message}" if place else self.message


class SpecError(InputError):
    """A spec was refused; `faults` says where and why."""

    def __init__(self, *faults: Fault) -> None:
        super().__init__(*faults)
        self.faults = faults

    def __str__(self) -> str:
        return "\n".join(map(str, self.faults))

    @classmethod
    def at(cls, field: str, message: str, line: int | None = None) -> "SpecError":
        return cls(Fault(field, message, line))


def suggest(given: object, known: Iterable[str]) -> str:
    """The likely fix for an unknown name: the nearest known one, or else all of them."""
    names = sorted(known)
    nearest = get_close_matches(str(given)[:100].lower(), names, n=1)
    return f"did you mean '{nearest[0]}'?" if nearest else f"use one of: {', '.join(names) or '(there are none)'}"
