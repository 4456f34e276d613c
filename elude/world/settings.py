"""A world's settings."""

import math
from typing import Annotated, NamedTuple, Self

from pydantic import Field, field_validator, model_validator

from elude.core.errors import SpecError
from elude.core.registry import Registry
from elude.core.settings import Name, Settings
from elude.world.controller import Controller
from elude.world.kernel.layout import MAX_BODIES
from elude.world.network import Network
from elude.world.tasks import SENSES, Normalisers, Sense, Senses

GRID = 65536
"""Positions along each side of the torus."""
FINEST = 4
"""The shortest radius or speed, in grid units."""
MAX_STEPS = 1_000_000
MAX_STATES = 4096
MAX_WEIGHTS = 100_000

Length = Annotated[float, Field(gt=0, le=1e9)]
Bodies = Annotated[int, Field(ge=0, le=MAX_BODIES)]
Neurons = Annotated[int, Field(ge=1, le=256)]

controllers: Registry[Controller] = Registry("controller", Controller, "problem.controller", [Network])


class Species(Settings):
    """A group of agents that share a network."""

    name: Name = ""
    """Its label in replays."""
    count: int = Field(10, ge=1, le=MAX_BODIES)
    """How many agents it has."""
    speed: Length | None = None
    """Its longest move in one step. Default: the world's."""
    senses: Senses | None = None
    """What it can sense, of the senses that the world has switched on. Default: all."""
    hidden: Neurons | None = None
    """Its network's hidden neurons. Default: the world's."""


class Group(NamedTuple):
    """A species as it is in a given world."""

    name: str
    agents: int
    speed: float
    senses: tuple[Sense, ...]
    hidden: int


class WorldRules(Settings):
    """All that decides what happens in a world, but for its tasks and its seed."""

    size: float = Field(80.0, ge=1e-6, le=1e9)
    """The length of a side. Positions have a resolution of size / 65536."""
    agents: int = Field(20, ge=1, le=MAX_BODIES)
    """How many agents there are. With `species`, their counts add up to this."""
    food: Bodies = 30
    """How many pieces of food there are; one that is eaten reappears elsewhere."""
    carnivores: Bodies = 10
    """How many carnivores there are while a task is survival or hunting."""
    steps: int = Field(300, ge=1, le=MAX_STEPS)
    """The length of one evaluation."""
    nearest: int = Field(2, ge=1, le=64)
    """How many bodies of each kind an agent senses."""
    controller: str = Field(Network.kind, exclude_if=lambda name: name == Network.kind)
    """What steers the agents: `network`, or a plug-in's controller."""
    hidden: Neurons = 5
    """The network's hidden neurons."""
    speed: Length = 1.0
    """An agent's longest move in one step."""
    carnivore_speed_ratio: float = Field(0.5, ge=0, le=100)
    """A carnivore's move in one step, as a share of `speed`."""
    eat_radius: Length = 0.5
    """Food this close to an agent is eaten."""
    collision_radius: Length = 1.0
    """An agent this close to another counts a collision."""
    catch_radius: Length = 1.0
    """An agent this close to a carnivore dies."""
    hunt_radius: Length = 2.0
    """Agents this close to a carnivore take part in catching it."""
    hunters: int = Field(2, ge=1, le=MAX_BODIES)
    """How many agents it takes to catch a carnivore."""
    travel_window: int = Field(10, ge=1, le=100)
    """Travel adds up net displacement over windows of this many steps."""
    obstacles: Bodies = 0
    """How many round obstacles there are. In a world that starts with some, the network has inputs for them."""
    obstacle_radius: Length = 4.0
    """The radius of each obstacle."""
    senses: Senses | None = None
    """The senses that are switched on; the others read 0. Default: all."""
    species: tuple[Species, ...] = Field((), max_length=16)
    """Groups of agents with their own abilities and networks, trained as one team. Default: all agents are alike."""
    normalisers: Normalisers = Normalisers()
    """The raw counts that mark the ends of the fitness scale."""

    @property
    def team(self) -> list[Group]:
        """The species, with every default filled in."""
        switched_on = SENSES if self.senses is None else self.senses
        if not self.species:
            return [Group("agents", self.agents, self.speed, tuple(switched_on), self.hidden)]
        return [
            Group(
                species.name or f"species {number}",
                species.count,
                species.speed or self.speed,
                tuple(sense for sense in switched_on if species.senses is None or sense in species.senses),
                species.hidden or self.hidden,
            )
            for number, species in enumerate(self.species, 1)
        ]

    @property
    def input_kinds(self) -> tuple[Sense, ...]:
        """The kinds of body that the controller has inputs for."""
        return SENSES if self.obstacles or "obstacles" in (self.senses or ()) else SENSES[:3]

    def controllers(self, kinds: int | None = None) -> list[Controller]:
        """One for each species, with inputs for that many kinds of body."""
        kind, inputs = controllers.get(self.controller), 2 * self.nearest * (kinds or len(self.input_kinds))
        return [
            kind(inputs, hidden) for hidden in [each.hidden or self.hidden for each in self.species] or [self.hidden]
        ]

    @property
    def dimension(self) -> int:
        """The number of parameters in a strategy."""
        return sum(controller.parameters for controller in self.controllers())

    @property
    def scale(self) -> dict[str, float]:
        """Every normaliser, with the defaults scaled to this world."""
        paper = {"food": 220, "collisions": 50, "deaths": 300, "credits": 100}
        scaled = {name: value * self.agents * self.steps / 6000 for name, value in paper.items()}
        scaled["travel"] = 5 * self.steps * math.fsum(group.agents * group.speed for group in self.team) / 6
        return scaled | self.normalisers.model_dump(exclude_none=True)

    @field_validator("controller")
    @classmethod
    def _installed(cls, name: str) -> str:
        try:
            return controllers.get(name.strip().lower()).kind
        except SpecError as error:
            raise ValueError(error.faults[0].message) from None

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if self.species:
            self._count_the_team()
        self._check_lengths()
        if self.obstacles:
            self._check_obstacles()
        for each in (team := self.controllers()):
            if not (each.parameters >= 1 and 0 <= each.states <= MAX_STATES):
                sizes = f"{each.parameters} parameters and {each.states} states"
                raise SpecError.at("controller", f"it has {sizes}; it needs at least 1, and 0 to {MAX_STATES:,}")
        if (weights := sum(each.parameters for each in team)) > MAX_WEIGHTS:
            raise SpecError.at(
                "hidden", f"a strategy has {weights:,} weights, over {MAX_WEIGHTS:,}; lower it or `nearest`"
            )
        return self

    def _count_the_team(self) -> None:
        total = sum(species.count for species in self.species)
        if total > MAX_BODIES:
            raise SpecError.at("species", f"they have {total:,} agents, over {MAX_BODIES:,}; lower a count")
        if "agents" in self.model_fields_set and self.agents != total:
            raise SpecError.at("agents", f"the species have {total} agents, not {self.agents}; leave `agents` out")
        self.__dict__["agents"] = total

    def _speeds(self) -> dict[str, float]:
        speeds = {"speed": self.speed}
        if self.carnivore_speed_ratio:
            speeds["carnivore_speed_ratio"] = self.speed * self.carnivore_speed_ratio
        return speeds | {f"species.{n}.speed": species.speed for n, species in enumerate(self.species) if species.speed}

    def _check_lengths(self) -> None:
        radii = ["eat_radius", "collision_radius", "catch_radius", "hunt_radius"]
        radii += ["obstacle_radius"] if self.obstacles else []
        finest, speeds = FINEST * self.size / GRID, self._speeds()
        for name, length in ({name: getattr(self, name) for name in radii} | speeds).items():
            if length < finest:
                raise SpecError.at(
                    name,
                    f"a length of {length:g} is too small for the resolution of a world of size {self.size:g}; "
                    f"make it at least {finest * 1.005:.3g}, or lower `size`",
                )
        for name, speed in speeds.items():
            if speed > 10 * self.size:
                raise SpecError.at(name, f"a move of {speed:g} circles the world over ten times; raise `size`")

    def _check_obstacles(self) -> None:
        if self.obstacles * math.pi * self.obstacle_radius**2 > self.size**2 / 2:
            raise SpecError.at("obstacles", "they could cover over half of the world; lower this or `obstacle_radius`")
        if self.obstacle_radius + max(self._speeds().values()) > self.size / 2:
            raise SpecError.at("obstacle_radius", "together with the longest move it must be at most half of `size`")
