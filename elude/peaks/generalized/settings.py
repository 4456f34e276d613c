"""The settings of GMPB. The defaults are the competition's."""

import math
from typing import Any, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from elude.peaks.settings import LARGE, MAX_EVALUATIONS, ChangingSettings


class Instance(NamedTuple):
    peaks: int
    change_every: int
    dimensions: int
    shift: float


INSTANCES = {
    "F1": Instance(5, 5000, 5, 1),
    "F2": Instance(10, 5000, 5, 1),
    "F3": Instance(25, 5000, 5, 1),
    "F4": Instance(50, 5000, 5, 1),
    "F5": Instance(100, 5000, 5, 1),
    "F6": Instance(10, 2500, 5, 1),
    "F7": Instance(10, 1000, 5, 1),
    "F8": Instance(10, 500, 5, 1),
    "F9": Instance(10, 5000, 10, 1),
    "F10": Instance(10, 5000, 20, 1),
    "F11": Instance(10, 5000, 5, 2),
    "F12": Instance(10, 5000, 5, 5),
}
USUAL = "F2"


class GmpbSettings(ChangingSettings):
    instance: Literal["F1", "F2", "F3", "F4", "F5", "F6", "F7", "F8", "F9", "F10", "F11", "F12"] = "F2"
    """The competition's instance, which gives whichever of the next four settings are left out."""
    peaks: int | None = Field(None, ge=1, le=10_000)
    """How many peaks there are. Fitness is the height of the highest at that point."""
    change_every: int | None = Field(None, ge=1, le=MAX_EVALUATIONS)
    """Evaluations in each environment."""
    dimensions: int | None = Field(None, ge=1, le=200)
    """The length of a candidate."""
    shift: float | None = Field(None, ge=0, le=LARGE)
    """How far each peak moves in a change."""
    environments: int = Field(100, ge=1, le=100_000)
    """The length of the run. The peaks change between one environment and the next."""
    bound: float = Field(50, gt=0, le=LARGE)
    """Every coordinate lies within this of zero."""
    min_height: float = Field(30, ge=-LARGE, le=LARGE)
    """The lowest that a peak gets."""
    max_height: float = Field(70, ge=-LARGE, le=LARGE)
    """The highest that a peak gets."""
    height_severity: float = Field(7, ge=0, le=LARGE)
    """The standard deviation of a change in height."""
    min_width: float = Field(1, ge=0, le=LARGE)
    """The least width of a peak along one of its axes. Its slope there is the root of that."""
    max_width: float = Field(12, ge=0, le=LARGE)
    """The greatest width."""
    width_severity: float = Field(1, ge=0, le=LARGE)
    """The standard deviation of a change in each width."""
    min_angle: float = Field(-math.pi, ge=-100, le=100)
    """The least angle by which a peak is turned in every plane (theta), in radians."""
    max_angle: float = Field(math.pi, ge=-100, le=100)
    """The greatest angle."""
    angle_severity: float = Field(math.pi / 9, ge=0, le=LARGE)
    """The standard deviation of a change in angle."""
    min_tau: float = Field(0.1, ge=0, le=5)
    """The least depth of a peak's ripples. At 0 it is smooth."""
    max_tau: float = Field(1, ge=0, le=5)
    """The greatest depth of its ripples."""
    tau_severity: float = Field(0.2, ge=0, le=LARGE)
    """The standard deviation of a change in tau."""
    min_eta: float = Field(0, ge=0, le=1000)
    """The least of the four frequencies of a peak's ripples."""
    max_eta: float = Field(50, ge=0, le=1000)
    """The greatest of those frequencies."""
    eta_severity: float = Field(10, ge=0, le=LARGE)
    """The standard deviation of a change in each frequency."""

    @property
    def shape(self) -> Instance:
        """The instance, with what these settings change in it."""
        given = {name: value for name in Instance._fields if (value := getattr(self, name)) is not None}
        return INSTANCES[self.instance]._replace(**given)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        self.check_order(*((f"min_{name}", f"max_{name}") for name in ("height", "width", "angle", "tau", "eta")))
        peaks, change_every, dimensions, _ = self.shape
        self.check_size(self.environments, change_every, peaks * (dimensions * (dimensions + 2) + 10))
        return self

    def in_effect(self, stored: dict[str, Any]) -> dict[str, Any]:
        shape = self.shape
        name = next((name for name, instance in INSTANCES.items() if instance == shape), USUAL)
        pairs = zip(Instance._fields, shape, INSTANCES[name], strict=True)
        return stored | {"instance": name} | {field: None if own == usual else own for field, own, usual in pairs}
