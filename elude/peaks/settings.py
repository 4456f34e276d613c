"""The settings of Moving Peaks. The defaults are Branke's scenario 2."""

from typing import ClassVar, Self

from pydantic import Field, model_validator

from elude.core.errors import SpecError
from elude.core.settings import Settings

LARGE = 1e9
MAX_EVALUATIONS = 10**8
MAX_NUMBERS = 20_000_000
"""In all the environments' peaks together."""
LARGEST_BATCH = 10_000
"""The last iteration may reach this far past the budget, into environments that then have to be made too."""


def reach(environments: int, change_every: int) -> int:
    """How many environments a run may touch."""
    return environments + LARGEST_BATCH // change_every + 1


class ChangingSettings(Settings):
    """The checks that both benchmarks make."""

    mistaken_keys: ClassVar[dict[str, str]] = {
        "iterations": "a run lasts for 'environments' times 'change_every' evaluations"
    }

    def check_order(self, *pairs: tuple[str, str]) -> None:
        for lower, upper in pairs:
            if (low := getattr(self, lower)) > (high := getattr(self, upper)):
                field = upper if upper in self.model_fields_set else lower
                raise SpecError.at(field, f"{lower} ({low:g}) is above {upper} ({high:g}); change one of them")

    @staticmethod
    def check_size(environments: int, change_every: int, numbers_in_each: int) -> None:
        if (evaluations := environments * change_every) > MAX_EVALUATIONS:
            message = f"environments times change_every is {evaluations:,}, past the limit of {MAX_EVALUATIONS:,}"
            raise SpecError.at("environments", message)
        if (numbers := reach(environments, change_every) * numbers_in_each) > MAX_NUMBERS:
            message = f"the environments' peaks take {numbers:,} numbers, past the limit of {MAX_NUMBERS:,}"
            raise SpecError.at("peaks", f"{message}; lower peaks, dimensions or environments, or raise change_every")


class PeaksSettings(ChangingSettings):
    mistaken_keys: ClassVar[dict[str, str]] = ChangingSettings.mistaken_keys | {
        "lambda": "it is called 'correlation' here"
    }

    peaks: int = Field(10, ge=1, le=10_000)
    """How many cones there are. Fitness is the height of the highest at that point."""
    dimensions: int = Field(5, ge=1, le=1000)
    """The length of a candidate."""
    size: float = Field(100, gt=0, le=LARGE)
    """Every coordinate lies between 0 and this."""
    environments: int = Field(100, ge=1, le=100_000)
    """The length of the run. The peaks change between one environment and the next."""
    change_every: int = Field(5000, ge=1, le=MAX_EVALUATIONS)
    """Evaluations in each environment."""
    shift: float = Field(1, ge=0, le=LARGE)
    """How far each peak moves in a change."""
    correlation: float = Field(0, ge=0, le=1)
    """How much of its last direction a peak keeps (lambda). At 0 each move is in a random direction."""
    min_height: float = Field(30, ge=-LARGE, le=LARGE)
    """The lowest that a peak gets."""
    max_height: float = Field(70, ge=-LARGE, le=LARGE)
    """The highest that a peak gets."""
    initial_height: float = Field(50, ge=-LARGE, le=LARGE)
    """The height of every peak at the start."""
    height_severity: float = Field(7, ge=0, le=LARGE)
    """The standard deviation of a change in height."""
    min_width: float = Field(1, ge=0, le=LARGE)
    """The least slope of a cone, which the field calls its width. Widths start at random."""
    max_width: float = Field(12, ge=0, le=LARGE)
    """The greatest slope of a cone."""
    width_severity: float = Field(1, ge=0, le=LARGE)
    """The standard deviation of a change in width."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        ordered = [("min_height", "max_height"), ("min_width", "max_width")]
        self.check_order(*ordered, ("min_height", "initial_height"), ("initial_height", "max_height"))
        self.check_size(self.environments, self.change_every, self.peaks * (self.dimensions + 2))
        return self
