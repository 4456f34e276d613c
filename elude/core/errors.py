"""Errors whose message is meant for the user."""

import re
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

    @property
    def place(self) -> str:
        """`field` for people. An axis stays as it was typed."""
        return self.field if self.field.startswith(("sweep.grid.", "sweep.random.")) else counted_from_1(self.field)

    def __str__(self) -> str:
        place = ", ".join(filter(None, [f"line {self.line}" if self.line else "", self.place]))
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


def counted_from_1(path: str, between: str = ", ") -> str:
    """A dotted path as people count: `problem.phases.1.tasks` is "problem, phase 2, tasks"."""

    def item(found: re.Match[str]) -> str:
        name = found["list"] or ""
        noun = name[:-1] if name in {"phases", "variants", "tags"} else f"{name} item".strip()
        return f"\n{noun} {int(found['index']) + 1}\n"

    parts = re.sub(r"(?<![^.])(?:(?P<list>[^.]{1,100})\.)??(?P<index>[0-9]{1,9})(?![^.])", item, path).split("\n")
    return between.join(filter(None, (part.strip(".") for part in parts)))


def suggest(given: object, known: Iterable[str]) -> str:
    """The likely fix for an unknown name: the nearest known one, or else all of them."""
    names = sorted(known, key=lambda name: re.sub(r"\d+", lambda number: number[0].zfill(20), name))  # F2, then F10
    word = str(given)[:100].lower()
    nearest = [name for name in names if name.lower() == word] or get_close_matches(word, names, n=1)
    return f"did you mean '{nearest[0]}'?" if nearest else f"use one of: {', '.join(names) or '(there are none)'}"
