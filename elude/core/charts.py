"""What a problem or learner wants drawn and compared. `elude.figures` turns charts into Plotly figures."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Series:
    column: str
    label: str
    error: str | None = None
    """The column of its standard error, drawn as a band."""


@dataclass(frozen=True)
class Chart:
    """Metric columns against the iteration. In a heat map each series is one row."""

    name: str
    title: str
    series: tuple[Series, ...]
    y_label: str = ""
    x_label: str = "iteration"
    y_range: tuple[float, float] | None = None
    levels: Mapping[str, float] = field(default_factory=dict)
    """Labelled horizontal lines, such as an optimum."""
    style: Literal["lines", "heatmap"] = "lines"


@dataclass(frozen=True)
class Measure:
    """One number of a run's summary by which sweeps compare runs."""

    name: str
    label: str
    value: float | None
    """None if it could not be measured; infinite for a time that never came."""
    better: Literal["lower", "higher"] = "lower"
