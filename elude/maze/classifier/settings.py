"""The `learner` block of the classifier animat."""

from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from elude.core.errors import SpecError
from elude.core.settings import Settings

Case = Literal["1x", "1y", "1z", "2x", "2y", "2z", "3x", "3y", "3z", "fuzzy", "td"]
Depth = Annotated[int, Field(ge=0, le=1000)]
Amount = Annotated[float, Field(ge=0, le=1e6)]
Count = Annotated[int, Field(ge=0, le=1_000_000)]
Turn = Annotated[int, Field(ge=1, le=7)]
TurnSets = Annotated[tuple[Annotated[int, Field(ge=-3, le=3)], ...], Field(min_length=7, max_length=7)]


class Direction(Settings):
    """The turns that each direction level forbids, in steps of 45 degrees clockwise. Level 1 forbids none."""

    level_2: tuple[Turn, ...] = Field((4,), max_length=7)
    """By default, going back to the cell just left."""
    level_3: tuple[Turn, ...] = Field((3, 4, 5), max_length=7)
    """By default the three cells behind. It is lifted while the cell ahead is an obstacle."""


class Reward(Settings):
    """What a successful run adds to the classifiers that it used last. Triples are for grades 0, 1 and 2."""

    grade_1_moves: Count = 80
    """A run of at most this many moves has grade 1 or better."""
    grade_2_moves: Count = 40
    """A run of at most this many moves has grade 2."""
    amounts: tuple[Amount, Amount, Amount] = (1 / 3, 2 / 3, 1.0)
    """The reward for the move just before the capture."""
    decay: float = Field(0.57, ge=0, le=100)
    """The move k steps before that one earns exp(-decay * k) times as much."""
    depths_x: tuple[Depth, Depth, Depth] = (1, 1, 1)
    """How many moves are rewarded at adaptiveness x."""
    depths_y: tuple[Depth, Depth, Depth] = (1, 2, 3)
    """How many moves are rewarded at adaptiveness y."""
    depths_z: tuple[Depth, Depth, Depth] = (3, 4, 5)
    """How many moves are rewarded at adaptiveness z."""

    @model_validator(mode="after")
    def _grades_in_order(self) -> Self:
        if self.grade_2_moves > self.grade_1_moves:
            raise SpecError.at("grade_2_moves", f"it cannot exceed grade_1_moves, which is {self.grade_1_moves}")
        return self


class Fuzzy(Settings):
    """Case `fuzzy`. Angles are in steps of 45 degrees, positive clockwise."""

    direction: int = Field(3, ge=1, le=3)
    """Its direction level."""
    adaptiveness: Literal["x", "y", "z"] = "z"
    """Its adaptiveness."""
    wander: float = Field(0.2, ge=0, le=1)
    """The chance of a random allowed move. Without it the animat gets trapped in loops."""
    weak: tuple[Amount, Amount] = (0.5, 1.5)
    """The experience at which 'weak' starts to fall, and at which it reaches 0."""
    strong: tuple[Amount, Amount, Amount, Amount] = (0.5, 1.5, 3.0, 6.0)
    """The four corners of 'strong' experience."""
    dominant: tuple[Amount, Amount] = (3.0, 6.0)
    """The experience at which 'dominant' starts to rise, and at which it reaches 1."""
    angle_top: float = Field(0.25, ge=0, lt=1)
    """Half the width of an angle set's flat top. The seven sets are centred on -3 to 3."""
    angle_base: float = Field(0.75, gt=0, le=1)
    """Half the width of an angle set's base."""
    turn_base: float = Field(1.0, gt=0, le=1)
    """Half the width of a turn set's triangle. The seven sets are centred on -3 to 3."""
    turns_if_weak: TurnSets = (-1, 0, 0, 0, 0, 0, 1)
    """The turn set for each angle set, when experience is weak."""
    turns_if_strong: TurnSets = (-2, -1, -1, 0, 1, 1, 2)
    """The turn set for each angle set, when experience is strong."""
    turns_if_dominant: TurnSets = (-3, -2, -1, 0, 1, 2, 3)
    """The turn set for each angle set, when experience is dominant."""
    tie: float = Field(1e-9, gt=0, le=0.1)
    """Angles this close tie, and less experience than this is none."""

    @field_validator("weak", "strong", "dominant")
    @classmethod
    def _sloping(cls, corners: tuple[float, ...]) -> tuple[float, ...]:
        if any(a > b for a, b in pairwise(corners)) or corners[0] == corners[1] or corners[-2] == corners[-1]:
            raise ValueError("each corner must be larger than the one before it")
        return corners

    @model_validator(mode="after")
    def _top_within_base(self) -> Self:
        if self.angle_top >= self.angle_base:
            raise SpecError.at("angle_top", f"it must be less than angle_base, which is {self.angle_base}")
        return self


class TemporalDifference(Settings):
    """Case `td`, an extension that is not in the paper."""

    memory: bool = True
    """Whether a percept that proves ambiguous is told apart by the percept and move before it."""
    probe_every: Count = 10
    """Runs between probes, which play once from every free cell and learn nothing; 0 turns them off."""
    tolerance: float = Field(0.1, ge=0, le=1)
    """A probe passes if every play captures, with a mean that is at most this share above the optimum."""


class ClassifierSettings(Settings):
    case: Case = "3z"
    """Direction level 1 to 3 with adaptiveness x to z; `fuzzy`, the paper's case 10; or the extension `td`."""
    base_weight: float = Field(0.1, ge=1e-12, le=1e6)
    """In cases 1x to 3z, a move's chance is proportional to its classifier's value plus this."""
    direction: Direction = Direction()
    """What keeps the animat on its heading."""
    reward: Reward = Reward()
    """What it learns from a capture."""
    fuzzy: Fuzzy = Fuzzy()
    """The sets and rules of case `fuzzy`."""
    td: TemporalDifference = TemporalDifference()
    """Memory and probes of case `td`."""

    @field_validator("case", mode="before")
    @classmethod
    def _as_typed(cls, value: Any) -> Any:
        name = str(value).strip().lower()
        return "fuzzy" if name == "10" else name
