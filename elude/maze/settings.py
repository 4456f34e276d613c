"""The `problem` block of a maze."""

from functools import lru_cache
from typing import Annotated, Any, ClassVar, Self

from pydantic import BeforeValidator, Field, model_validator

from elude.core.errors import InputError, SpecError
from elude.core.settings import FromFile, Settings
from elude.maze.maps.grid import Maze
from elude.maze.maps.reading import Legend, as_text, read_grid
from elude.maze.maps.terrains import BUILT_IN, Terrain

DEFAULT_MAP = "default"
MAX_MOVES_PER_BLOCK = 10**8
"""A replay plays its block again from the start; this keeps that to a few seconds."""
MAX_MOVES = 10**12

MapText = Annotated[str, BeforeValidator(as_text, json_schema_input_type=str | list[str] | list[list[str | int]])]


class Windows(Settings):
    """The stretches of a block that the summary averages, as shares of its runs."""

    final: float = Field(0.1, gt=0, le=1)
    """`final_moves` covers this share, at the end."""
    late: float = Field(0.25, gt=0, le=1)
    """`late_moves` covers this share, at the end."""
    earlier_from: float = Field(0.25, ge=0, lt=1)
    """`late_gain` compares the late runs with those from this point ..."""
    earlier_to: float = Field(0.5, gt=0, le=1)
    """... to this one."""

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.earlier_from >= self.earlier_to:
            raise SpecError.at("earlier_to", f"it must lie after earlier_from, which is {self.earlier_from}")
        return self


class Surroundings(Settings):
    """The maze and the length of a run: all that an animat itself is faced with."""

    map: Annotated[MapText, FromFile] = Field(DEFAULT_MAP, json_schema_extra={"format": "textarea"})
    """The maze: one row per line and one symbol per cell. `default` is the built-in terrain."""
    legend: Legend = Legend()
    """What the map's symbols mean."""
    terrain: Terrain | None = None
    """A random terrain in place of a map."""
    wrap: bool = True
    """Whether opposite edges join. If not, the outside is an obstacle."""
    max_moves: int = Field(120, ge=1, le=100_000)
    """A run that has captured no target after this many moves fails, and counts as this many."""

    @model_validator(mode="after")
    def _playable(self) -> Self:
        if self.terrain and self.map != DEFAULT_MAP:
            raise SpecError.at("terrain", "give either a map or a random terrain, not both")
        try:
            _ = self.maze
        except InputError as error:
            raise SpecError.at("terrain" if self.terrain else "map", str(error)) from None
        return self

    def in_effect(self, stored: dict[str, Any]) -> dict[str, Any]:
        grid = self.maze.grid
        return stored | {"legend": None} | ({} if self.terrain else {"map": (grid.shape, grid.tobytes().hex())})

    @property
    def maze(self) -> Maze:
        return _maze(self.terrain or self.map, self.legend, self.wrap)


class MazeSettings(Surroundings):
    """Blocks of runs through a maze."""

    mistaken_keys: ClassVar[dict[str, str]] = {
        "iterations": "a maze counts its iterations in 'runs'",
    }

    blocks: int = Field(1000, ge=1, le=1_000_000)
    """Independent animats, each with its own knowledge base. Metrics are means over them."""
    runs: int = Field(200, ge=1, le=1_000_000)
    """Searches by each animat, from a random cell. An iteration is one run of every block."""
    windows: Windows = Windows()
    """Which runs the summary averages."""

    @model_validator(mode="after")
    def _bounded_work(self) -> Self:
        if (moves := self.runs * self.max_moves) > MAX_MOVES_PER_BLOCK:
            raise SpecError.at("runs", f"runs x max_moves is {moves:,}; the limit is {MAX_MOVES_PER_BLOCK:,}")
        if (moves := moves * self.blocks) > MAX_MOVES:
            raise SpecError.at("blocks", f"blocks x runs x max_moves is {moves:,}; the limit is {MAX_MOVES:,}")
        return self


@lru_cache(maxsize=4)
def _maze(source: Terrain | str, legend: Legend, wrap: bool) -> Maze:
    if isinstance(source, Terrain):
        return Maze(source.grid(), wrap)
    return Maze(read_grid(BUILT_IN, Legend()) if source == DEFAULT_MAP else read_grid(source, legend), wrap)
