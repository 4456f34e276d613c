"""Translates a world's settings into the kernel's tables."""

from itertools import accumulate
from typing import Any

import numpy as np

from elude.core.contracts import Floats
from elude.core.errors import InputError
from elude.kernels.width import LANES, WIDTH
from elude.world.kernel.layout import (
    AGENTS,
    BAND,
    CARNIVORES,
    COUNTS,
    FOOD,
    KINDS,
    REGIONS,
    RULES,
    SEARCH,
    SIGHT,
    TRAVEL_STEPS_PER_UNIT,
)
from elude.world.settings import GRID, WorldRules
from elude.world.tasks import SENSES, Counts, Task

CACHE_LINE = 16
"""In words."""
BYTE = 256
Row = tuple[Any, ...]


def population(world: WorldRules, tasks: tuple[Task, ...]) -> tuple[int, int, int, int]:
    """How many bodies of each kind there are under these tasks."""
    carnivores = world.carnivores if "survival" in tasks or "hunting" in tasks else 0
    return world.food, world.agents, carnivores, world.obstacles


class Plan:
    """The rules, bands and memory for packs of `worlds` worlds, a power of two. Controllers have inputs for `kinds`."""

    def __init__(self, world: WorldRules, tasks: tuple[Task, ...], kinds: int, worlds: int) -> None:
        self.world, self.kinds, self.worlds = world, kinds, worlds
        self.population = population(world, tasks)
        self.first = list(accumulate(self.population, initial=0))
        self.unit = world.size / GRID
        boxed_rules = np.zeros(1, RULES)
        self.rules = boxed_rules[0]
        self._state_rules(tasks)
        self._state_reaches()
        self._searches, self._sights, self._input_rows = list[Row](), list[Row](), list[int]()
        self._keys, self.dimension = 1, 0
        agents, used = self._band_agents()
        carnivores = self._band_carnivores(fleeing="hunting" in tasks)
        self.agents, self.used = np.array(agents, BAND), np.array(used, np.int64)
        self.input_rows = np.array(self._input_rows, np.int64)
        self._reserve_memory()
        self.tables = (
            boxed_rules,
            self.agents,
            np.array(carnivores, BAND),
            np.array(self._searches, SEARCH),
            np.array(self._sights, SIGHT),
            self.input_rows,
            self.used,
        )

    def readable(self, weights: Floats) -> Floats:
        """Rows of weights as the one kind of array that the kernel is compiled for. It does not check its bounds."""
        if weights.shape[1:] != (self.dimension,):
            raise InputError(f"a strategy has {self.dimension} weights in this world, not {weights.shape[-1]}")
        return weights if weights.dtype == float and weights.flags.carray else np.array(weights, float, order="C")

    def _state_rules(self, tasks: tuple[Task, ...]) -> None:
        world, rules = self.world, self.rules
        rules["worlds"], rules["world_bits"] = self.worlds, self.worlds.bit_length() - 1
        rules["first"] = self.first
        rules["steps"], rules["travel_window"] = world.steps, world.travel_window
        rules["hunters"] = world.hunters if "hunting" in tasks else 0
        for task in tasks:
            rules[task] = 1
        rules["normalisers"] = Counts(**world.scale)  # type: ignore[arg-type]
        rules["travel_unit"] = self.unit / TRAVEL_STEPS_PER_UNIT

    def _state_reaches(self) -> None:
        world, rules = self.world, self.rules
        radii = {
            "eat": world.eat_radius,
            "collide": world.collision_radius,
            "catch": world.catch_radius,
            "hunt": world.hunt_radius,
        }
        # Without its low byte, a squared distance is still good to one grid unit from 128 units on.
        float_keys = max(self.population) > BYTE or min(radii.values()) < BYTE / 2 * self.unit
        index_mask = (1 << (max(self.population) - 1).bit_length() if float_keys else BYTE) - 1
        rules["float_keys"], rules["index_mask"] = float_keys, index_mask
        for name, radius in (radii | {"obstacle": world.obstacle_radius}).items():
            units = min(radius, world.size) / self.unit
            squared = min(int(units * units), GRID * GRID // 2)
            rules[name] = squared, (int(np.float32(squared).view(np.uint32)) if float_keys else squared) | index_mask

    def _band_agents(self) -> tuple[list[Row], list[int]]:
        """Their bands, and the parameters in use."""
        nearest, bands, used = self.world.nearest, list[Row](), list[int]()
        agent = self.first[AGENTS]
        for group, controller in zip(self.world.team, self.world.controllers(self.kinds), strict=True):
            sensed = [
                min(nearest, count - (kind == AGENTS)) if SENSES[kind] in group.senses and kind < self.kinds else 0
                for kind, count in enumerate(self.population)
            ]
            live = [2 * nearest * kind + part for kind, count in enumerate(sensed) for part in range(2 * count)]
            sizes = controller.inputs, controller.hidden, controller.parameters, controller.states, len(live)
            for band in self._bands(agent, agent + group.agents, group.speed, sensed, (FOOD, AGENTS, CARNIVORES)):
                firsts = len(self._input_rows), len(used), self.rules["state_rows"], 2 * len(bands)
                rows = {number: 2 * band[-1] + place for place, number in enumerate(live)}
                self._input_rows += [rows.get(number, -1) for number in range(controller.inputs)]
                self.rules["state_rows"] += controller.states
                bands.append((*band, *sizes, *firsts))
            used += [self.dimension + range(controller.parameters)[column] for column in controller.used(live)]
            self.rules["scale"] = controller.scale
            self.dimension, agent = self.dimension + controller.parameters, agent + group.agents
        return bands, used

    def _band_carnivores(self, fleeing: bool) -> list[Row]:
        speed = (-1 if fleeing else 1) * self.world.carnivore_speed_ratio * self.world.speed
        sensed = [int(kind == AGENTS) for kind in range(KINDS)]
        bands = self._bands(self.first[CARNIVORES], self.first[CARNIVORES + 1], speed, sensed, ())
        return [band + (0,) * (len(BAND.names or ()) - len(band)) for band in bands]  # they have no controller

    def _bands(self, first: int, stop: int, speed: float, sensed: list[int], touched: tuple[int, ...]) -> list[Row]:
        """Cuts these bodies into bands, and has each search for the kinds that it senses or can touch."""
        bands = []
        for own in range(first, stop, LANES // self.worlds):
            own_stop, place = min(own + LANES // self.worlds, stop), own * self.worlds
            keys, sight = [0] * KINDS, len(self._sights)
            for kind, (start, bodies) in enumerate(zip(self.first, self.population, strict=False)):
                if bodies and (sensed[kind] or kind in touched):
                    keys[kind] = self._keys * LANES
                    search = place, start, bodies, own - start, own_stop - own, sensed[kind], keys[kind]
                    self._searches.append((*search, len(self._sights)))
                    self._sights += [(place, start)] * sensed[kind]
                    self._keys += max(2, sensed[kind] + sensed[kind] % 2)
            bands.append((own, own_stop, speed / self.unit, keys, sensed, sight))
        return bands

    def _reserve_memory(self) -> None:
        bodies, bands = sum(self.population), len(self.agents)
        words = {
            "members": LANES,
            "edge": 2 * LANES,
            "places": bodies * self.worlds + LANES,  # a band may reach past the last body
            "seen": bodies * WIDTH,
            "gone": bodies * self.worlds,
            "keys": self._keys * LANES,
            "offsets": (len(self._sights) + 2) * LANES,  # a search finds two, even if fewer are sensed
            "inputs": len(self._sights) * 2 * LANES,
            "weights": len(self.used) * WIDTH,
            "states": self.rules["state_rows"] * LANES,
            "outputs": bands * 2 * LANES,
            "net": bands * 2 * LANES,
            "totals": 2 * COUNTS * LANES,
            "streams": 2 * self.worlds,
        }
        end = 0
        for name in REGIONS:
            self.rules[name] = end
            end += -(-int(words[name]) // CACHE_LINE) * CACHE_LINE
        self.words = end + CACHE_LINE  # room to start on a cache line
