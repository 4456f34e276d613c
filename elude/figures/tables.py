"""A run's summary in words and rows, for pages and reports."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from elude.core.charts import Measure
from elude.core.contracts import Json

PHASE_HEADINGS = {"final": "Final level", "recovery": "Iterations to recover"}


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


def cell_text(value: object) -> str:
    """A value as people read it. An infinite one is a time that never came."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return "\N{EN DASH}"
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value)
    if value == math.inf:
        return "never"
    if isinstance(value, int) or 1000 <= abs(value) < 1e9:
        return f"{value:,.0f}"
    return f"{value:#.3g}".rstrip(".") if value else "0"


def headline_measures(measures: Sequence[Measure]) -> list[Measure]:
    """The measures of the whole run, without those that the table of phases shows."""
    return [measure for measure in measures if not measure.name.startswith("phase_")]


def phase_table(summary: Json) -> Table | None:
    phases = summary.get("phases")
    if not phases:
        return None
    keys = [key for key in phases[0] if key not in {"label", "first", "last"}]
    header = ["Phase", "Iterations", *(PHASE_HEADINGS.get(key, key.replace("_", " ").capitalize()) for key in keys)]
    rows = [
        [
            f"{number}. {phase['label']}",
            f"{phase['first']:,}\N{EN DASH}{phase['last']:,}",
            *("not reached" if key == "recovery" and phase[key] is None else cell_text(phase.get(key)) for key in keys),
        ]
        for number, phase in enumerate(phases, 1)
    ]
    return Table(header, rows)
