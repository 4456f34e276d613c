"""The `sweep` block of a spec."""

import math
from collections import Counter
from random import Random
from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from elude.core.errors import SpecError, suggest
from elude.core.settings import Settings
from elude.spec.model import MAX_SEED, ROLES, Seed
from elude.spec.sameness import without_dust
from elude.spec.sweeps.changes import overlap, paths_in

MAX_RUNS = 20_000
MAX_AXES = 32
VARIANT = "variant"
"""The axis of the variants."""
LONGEST_PATH = 200
DRAWN_DIGITS = 4
"""Significant digits of a drawn number, so that a table shows the very value that ran."""

Whole = Annotated[int, Field(ge=-MAX_SEED, le=MAX_SEED)]


class Distribution(Settings):
    """Where a random search draws one setting from. Give exactly one of these."""

    range: tuple[float, float] | None = None
    """Uniform between two numbers."""
    log_range: tuple[float, float] | None = None
    """Uniform in the logarithm, between two positive numbers."""
    integers: tuple[Whole, Whole] | None = None
    """Whole numbers, both ends included."""
    log_integers: tuple[Whole, Whole] | None = None
    """Whole numbers, uniform in the logarithm, both ends included."""
    choices: list[Any] | None = Field(None, min_length=1)
    """One of these values, each as likely as the others."""

    @model_validator(mode="before")
    @classmethod
    def _no_bare_list(cls, value: Any) -> Any:
        if isinstance(value, list):
            raise ValueError("a list could be a range or a set of choices; write {range: [...]} or {choices: [...]}")
        return value

    @model_validator(mode="after")
    def _one_in_order(self) -> Self:
        given = [(name, value) for name, value in self if value is not None]
        if len(given) != 1:
            raise ValueError(f"give exactly one of: {', '.join(type(self).model_fields)}")
        name, ends = given[0]
        if name != "choices" and ends[0] > ends[1]:
            raise SpecError.at(name, "write the lower end first")
        if name.startswith("log") and ends[0] <= 0:
            raise SpecError.at(name, "a logarithmic range needs ends above 0")
        return self

    def at(self, share: float) -> Any:
        """The value below which `share` of all draws fall, for a share in [0, 1)."""
        if self.choices:
            return self.choices[int(share * len(self.choices))]
        if self.integers:
            return self.integers[0] + int(share * (self.integers[1] + 1 - self.integers[0]))
        if self.log_integers:
            first, last = self.log_integers
            return min(int(first * ((last + 1) / first) ** share), last)
        low, high = self.range or self.log_range or (0, 0)
        value = low * (1 - share) + high * share if self.range else low ** (1 - share) * high**share
        # A narrow range far from zero needs more digits to tell its values apart.
        narrowness = math.log10(abs(value) / (high - low)) if 0 < high - low < abs(value) else 0
        return min(max(float(f"{value:.{DRAWN_DIGITS + int(narrowness)}g}"), low), high)


class RandomSearch(Settings):
    samples: int = Field(ge=1)
    """How many combinations to draw."""
    axes: dict[str, Distribution] = Field(min_length=1, max_length=MAX_AXES)
    """What to draw, by the setting's dotted path."""
    seed: Seed | None = None
    """Decides the draws. If absent, the spec's seed does."""

    @field_validator("axes", mode="before")
    @classmethod
    def _nested(cls, value: Any) -> Any:
        return _flattened(value, frozenset(Distribution.model_fields))

    def draws(self, path: str, spec_seed: int) -> list[Any]:
        """Each axis has its own stream, so more samples or another axis leave the earlier draws as they were."""
        stream = Random(f"{spec_seed if self.seed is None else self.seed} {path}")
        return [self.axes[path].at(stream.random()) for _ in range(self.samples)]


class Seeds(Settings):
    seeds: Annotated[int, Field(ge=1)] | Annotated[list[Seed], Field(min_length=1)] = 1
    """The seeds on which every cell runs: a list, or how many, counting up from the spec's seed."""

    @field_validator("seeds", mode="before")
    @classmethod
    def _one_meaning(cls, value: Any) -> Any:
        value = without_dust(value)
        if isinstance(value, list) and not value:
            raise ValueError("list at least one seed, or give their number")
        for place, seed in enumerate(value if isinstance(value, list) else ()):
            if isinstance(seed, bool) or not isinstance(seed, int | float) or not 0 <= seed <= MAX_SEED or seed % 1:
                raise SpecError.at(str(place), f"a seed is a whole number from 0 to {MAX_SEED}")
        if isinstance(value, list) and (seed := _repeated(value)) is not None:
            raise ValueError(f"seed {seed} is listed twice, which would count one result twice; keep one")
        return value

    @property
    def seed_count(self) -> int:
        return self.seeds if isinstance(self.seeds, int) else len(self.seeds)

    def listed(self, first: int) -> list[int]:
        if isinstance(self.seeds, list):
            return self.seeds
        return [(first + step) % (MAX_SEED + 1) for step in range(self.seeds)]


class SweepSettings(Seeds):
    """Makes a spec a sweep. Its cells are every combination of a variant, a grid point and a random sample."""

    grid: dict[str, list[Any]] = Field({}, max_length=MAX_AXES)
    """The values to try, by the setting's dotted path, as in `learner.restart_every: [10, 20, 40]`."""
    variants: list[dict[str, Any]] = []  # noqa: RUF012 (pydantic copies defaults)
    """Explicit cells, each a block of changes to the spec, with an optional `name`."""
    random: RandomSearch | None = None
    """A random search."""
    instance: list[str] | None = Field(None, max_length=MAX_AXES)
    """The axes that make an instance, within which learners are compared. By default, all those of the problem."""

    @field_validator("instance", mode="before")
    @classmethod
    def _one_without_a_list(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value

    @model_validator(mode="before")
    @classmethod
    def _as_people_write_it(cls, block: Any) -> Any:
        if isinstance(block, dict) and (path := next(filter(_is_path, block), None)):
            raise SpecError.at(path[:100], "a setting's values belong under `grid`; check the indentation")
        if not isinstance(block, dict) or not isinstance(block.get("grid"), dict):
            return block
        grid = {path: _as_list(values) for path, values in _flattened(block["grid"]).items()}
        if "seed" in grid and "seeds" not in block:
            block = block | {"seeds": grid.pop("seed")}
        return block | {"grid": grid}

    @model_validator(mode="after")
    def _within_bounds(self) -> Self:
        check_size(self.cell_count, self.seed_count, "")
        for path, values in self.grid.items():
            if not values:
                raise SpecError.at(f"grid.{path}", "list at least one value")
            repeated = _repeated([value if isinstance(value, int | float) else repr(value) for value in values])
            if repeated is not None:
                raise SpecError.at(f"grid.{path}", f"{str(repeated)[:100]} is listed twice; keep one")
            if self.random and path in self.random.axes:
                raise SpecError.at(f"random.axes.{path}", "this setting is an axis of the grid too; keep one")
        return self

    @model_validator(mode="after")
    def _instance_names_axes(self) -> Self:
        if not self.instance:
            return self
        axes = [*self.grid, *(self.random.axes if self.random else ()), *[VARIANT] * bool(self.variants)]
        changed = {path for variant in self.variants for path in paths_in(variant)} - {"name"}
        for place, path in enumerate(self.instance):
            if whole := next((axis for axis in axes if path.startswith(f"{axis}.") and path not in axes), None):
                raise SpecError.at(f"instance.{place}", f"this lies within the axis {whole}; name that, or split it")
            if not any(overlap(path, known) for known in (*axes, *changed)):
                fix = suggest(path, [*axes, *sorted(changed)]) if axes else "it has none"
                raise SpecError.at(f"instance.{place}", f"'{path[:100]}' is no axis of this sweep; {fix}")
        return self

    @property
    def cell_count(self) -> int:
        samples = self.random.samples if self.random else 1
        return max(len(self.variants), 1) * math.prod(map(len, self.grid.values())) * samples


def check_size(cells: int, seeds: int, field: str) -> None:
    if cells * seeds > MAX_RUNS:
        size = f"{cells * seeds:,} runs ({cells:,} cells on {seeds:,} seeds)" if cells * seeds < 10**15 else "more"
        fix = "use fewer values or seeds, or a random search"
        raise SpecError.at(field, f"the limit for a sweep is {MAX_RUNS:,} runs, and this makes {size}; {fix}")


def _repeated(items: list[Any]) -> Any:
    return next((item for item, count in Counter(items).items() if count > 1), None)


def _is_path(key: Any) -> bool:
    return str(key).partition(".")[0] in ROLES


def _as_list(values: Any) -> list[Any]:
    return values if isinstance(values, list) else [values]


def _flattened(axes: Any, leaf_keys: frozenset[str] | None = None) -> Any:
    """Nested blocks as dotted paths; TOML reads dotted keys as such blocks."""
    if not isinstance(axes, dict):
        return axes
    flat = {}
    for key, value in axes.items():
        nested = isinstance(value, dict) and bool(value)
        if nested and leaf_keys:
            nested = not leaf_keys & value.keys() and all(isinstance(item, dict) for item in value.values())
        inner = {f"{key}.{step}": item for step, item in _flattened(value, leaf_keys).items()} if nested else None
        for path, item in (inner or {str(key): value}).items():
            if len(path) > LONGEST_PATH:
                raise ValueError(f"no setting has a path as long as '{path[:100]}...'")
            if path in flat:
                raise ValueError(f"the axis '{path[:100]}' is given twice; keep one")
            flat[path] = item
    return flat
