"""How long a link or a token lasts, as people type it and as lists show it."""

import re
from datetime import datetime
from typing import Annotated

import typer

from elude.core.errors import InputError

Expires = Annotated[str | None, typer.Option(metavar="TIME", help="How long it lasts, as in 90m, 12h, 7d or 2w.")]

_UNITS = {"seconds": 1, "minutes": 60, "hours": 3600, "days": 86_400, "weeks": 604_800, "years": 31_536_000}


def seconds_in(text: str | None) -> float | None:
    if text is None:
        return None
    if found := re.fullmatch(r"(\d+\.?\d*) *([a-z]+)", text.strip().lower()):
        for unit, seconds in _UNITS.items():
            if unit.startswith(found[2]) and float(found[1]):
                return float(found[1]) * seconds
    raise InputError(f"--expires takes a number above 0 and a unit, as in 90m, 12h, 7d or 2w; got {text!r}")


def local_time(moment: str | None) -> str:
    return f"{datetime.fromisoformat(moment).astimezone():%Y-%m-%d %H:%M}" if moment else "never"
