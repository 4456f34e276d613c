"""The kernel against the plain statement of the rules.

The world is chaotic, so each step is checked from the kernel's own positions.
"""

import random
from collections import Counter

import numpy as np
import pytest

from elude.world import World
from elude.world.episode import Episode
from elude.world.simulation import Simulation
from elude.world.tasks import read_tasks
from tests.world import rules

TEAM = [
    {"count": 5, "speed": 2, "senses": ["food", "obstacles"], "hidden": 3},
    {"count": 1},
    {"count": 35, "speed": 0.4, "senses": ["agents", "carnivores"], "hidden": 6},
]
WORLDS = {
    "paper": {"steps": 43},
    "crowded": {"size": 12, "steps": 25},
    "tiny": {"size": 3, "agents": 3, "food": 2, "carnivores": 2, "speed": 2.5, "steps": 37},
    "smaller than a step": {"size": 0.7, "agents": 2, "food": 1, "carnivores": 1, "steps": 21},
    "huge": {"size": 8000, "steps": 12},
    "tiny radii": {"size": 10, "eat_radius": 0.001, "steps": 12},
    "alone": {"agents": 1, "food": 0, "carnivores": 0, "steps": 11},
    "fewer than it senses": {"size": 10, "agents": 2, "food": 1, "carnivores": 3, "nearest": 5, "steps": 30},
    "one neuron": {"size": 15, "agents": 7, "nearest": 1, "hidden": 1, "steps": 29, "hunters": 1},
    "far-sighted": {"size": 20, "agents": 9, "nearest": 7, "hidden": 12, "steps": 13, "travel_window": 4},
    "much food": {"size": 30, "agents": 6, "food": 700, "nearest": 3, "steps": 6},
    "many carnivores": {"size": 30, "agents": 4, "food": 1, "carnivores": 290, "steps": 4},
    "many agents": {"size": 40, "agents": 260, "food": 3, "steps": 1, "hunters": 3},
    "blind to agents": {"size": 15, "senses": ["food", "carnivores"], "steps": 15},
    "obstacles": {"size": 25, "obstacles": 6, "obstacle_radius": 3, "speed": 3, "steps": 25},
    "species": {"size": 30, "species": TEAM, "obstacles": 3, "steps": 11},
}


def places_in(episode):
    unit = episode.simulation.world.size / 65536
    return {kind: list(episode.places(number) @ [1, 1j] * unit) for number, kind in enumerate(rules.KINDS)}


@pytest.mark.parametrize("task", ["grazing", "survival", "hunting"])
@pytest.mark.parametrize("name", WORLDS)
def test_every_step_follows_the_rules(name, task):
    check(World(**WORLDS[name]), task, seed=len(name))


@pytest.mark.parametrize("seed", range(12))
def test_so_it_does_in_random_worlds(seed):
    check(*random_case(seed), seed)


def random_case(seed):
    rng = random.Random(seed)
    size = 10 ** rng.uniform(-1, 4)
    lengths = ("speed", "eat_radius", "collision_radius", "catch_radius", "hunt_radius", "obstacle_radius")
    settings = {name: size * 10 ** rng.uniform(-3, -0.85) for name in lengths}
    settings |= {name: rng.randrange(most) for name, most in (("food", 40), ("carnivores", 40), ("obstacles", 4))}
    settings |= {name: rng.randint(1, 6) for name in ("nearest", "hidden", "hunters", "steps", "travel_window")}
    species = [
        {"count": rng.randint(1, 18), "senses": rng.sample(rules.KINDS, rng.randint(0, 4))}
        for _ in range(rng.randrange(3))
    ]
    return World(size=size, species=species, **settings), rng.choice(["awareness", "survival", "hunting"])


def check(world, task, seed):
    weights = np.random.default_rng(seed).uniform(-2, 2, world.dimension)
    episode = Episode(Simulation(world, read_tasks(task)), 5, weights)
    slack = world.size / 65536 + 3e-4 * max(species.speed for species in world.team)
    totals, moves = Counter(), []
    for step in range(world.steps):
        expected = rules.step(world, [task], list(weights), places_in(episode))
        assert episode.inputs == pytest.approx(np.array(expected.inputs), abs=2e-5)
        episode.advance()
        places = places_in(episode)
        for number, kind in enumerate(rules.KINDS):
            pairs = list(zip(expected.places[kind], places[kind], strict=True))
            gone = [index for index, (wanted, _) in enumerate(pairs) if wanted is None]
            assert episode.reappeared(number, since=step).tolist() == gone
            assert all(abs(rules.way(world, wanted, got)) <= slack for wanted, got in pairs if wanted is not None)
        totals.update(expected.counts)
        moves.append(expected.moves)
        assert {count: getattr(episode.counts, count)[0] for count in totals} == totals
    assert episode.counts.travel[0] == pytest.approx(rules.travel(world, moves), abs=slack * world.agents * world.steps)

    # Side by side with other worlds, in packs of every size, it is the same world.
    for rows in (2, 3, 8, 19):
        batch = np.random.default_rng(rows).uniform(-5, 5, (rows, world.dimension))
        batch[-2] = weights
        counts = world.simulate(batch, np.arange(rows) - rows + 7, task)
        assert np.array_equal(np.array(counts)[:, -2], np.ravel(episode.counts))
