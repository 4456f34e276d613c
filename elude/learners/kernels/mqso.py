"""The compiled step of `Mqso`, whose attributes have the same names. The caller draws the random numbers."""

import math
from pathlib import Path

import numpy as np

from elude.core.contracts import Floats
from elude.kernels.compiling import Compiler, stage

compiled = Compiler(Path(__file__))

LOW, HIGH, UNIT = range(3)
"""The rows of `frame`."""


@compiled
def has_changed(swarm_fitness: Floats, fitness: Floats) -> bool:
    changed = False
    for swarm, remembered in enumerate(swarm_fitness):
        changed |= remembered > -np.inf and fitness[swarm] != remembered
    return changed


@stage
def _copy_row(target: Floats, to: int, source: Floats, row: int) -> None:
    for axis in range(source.shape[1]):
        target[to, axis] = source[row, axis]


@stage
def _remember(
    fitness: Floats, candidates: Floats, best_position: Floats, best_fitness: Floats, swarm_fitness: Floats
) -> None:
    swarms = len(swarm_fitness)
    size = len(best_fitness) // swarms
    for swarm in range(swarms):
        leader = swarm * size
        for particle in range(leader, leader + size):
            if fitness[swarms + particle] > best_fitness[particle]:
                best_fitness[particle] = fitness[swarms + particle]
                _copy_row(best_position, particle, candidates, swarms + particle)
            if best_fitness[particle] > best_fitness[leader]:
                leader = particle
        swarm_fitness[swarm] = best_fitness[leader]
        _copy_row(candidates, swarm, best_position, leader)


@stage
def _exclude(candidates: Floats, swarm_fitness: Floats, frame: Floats, radius: float) -> None:
    """Marks the worse of every two swarms that are too close, by forgetting its fitness."""
    for one in range(len(swarm_fitness)):
        for other in range(one):
            squares = 0.0
            for axis in range(candidates.shape[1]):
                if frame[UNIT, axis] > 0:
                    squares += ((candidates[one, axis] - candidates[other, axis]) / frame[UNIT, axis]) ** 2
            if squares < radius * radius:
                swarm_fitness[one if swarm_fitness[one] <= swarm_fitness[other] else other] = -np.inf


@compiled
def step(
    fitness: Floats,
    candidates: Floats,
    velocity: Floats,
    best_position: Floats,
    best_fitness: Floats,
    swarm_fitness: Floats,
    uniform: Floats,
    normal: Floats,
    frame: Floats,
    rules: Floats,
) -> tuple[float, int]:
    """Takes the fitness of `candidates` and moves them. Returns the best remembered, and how many swarms restarted."""
    constriction, attraction, cloud_radius, exclusion_radius, bounded = rules
    swarms, quantum, dimension = normal.shape
    size = len(best_fitness) // swarms
    neutral = size - quantum
    _remember(fitness, candidates, best_position, best_fitness, swarm_fitness)
    _exclude(candidates, swarm_fitness, frame, exclusion_radius)

    gbest, restarts = -np.inf, 0
    for swarm in range(swarms):
        gbest = max(gbest, swarm_fitness[swarm])
        restarting = swarm_fitness[swarm] == -np.inf
        restarts += restarting
        for member in range(size):
            particle = swarm * size + member
            row = swarms + particle
            if restarting:
                for axis in range(dimension):
                    width = frame[HIGH, axis] - frame[LOW, axis]
                    candidates[row, axis] = frame[LOW, axis] + width * uniform[swarm, member, axis]
                    velocity[particle, axis] = 0.0
                _copy_row(best_position, particle, candidates, row)
                best_fitness[particle] = -np.inf
            elif member < neutral:
                for axis in range(dimension):
                    here = candidates[row, axis]
                    own = uniform[swarm, member, axis] * (best_position[particle, axis] - here)
                    social = uniform[swarm, size + member, axis] * (candidates[swarm, axis] - here)
                    velocity[particle, axis] = constriction * (velocity[particle, axis] + attraction * (own + social))
                    candidates[row, axis] = here + velocity[particle, axis]
            else:
                # Uniform in the ball: a normal vector's direction, and a radius by the root of its share of the volume.
                squares = 0.0
                for axis in range(dimension):
                    squares += normal[swarm, member - neutral, axis] ** 2
                reach = cloud_radius * uniform[swarm, member, 0] ** (1 / dimension) / math.sqrt(squares)
                for axis in range(dimension):
                    offset = reach * normal[swarm, member - neutral, axis] * frame[UNIT, axis]
                    candidates[row, axis] = candidates[swarm, axis] + offset
            for axis in range(dimension if bounded else 0):
                if not frame[LOW, axis] <= candidates[row, axis] <= frame[HIGH, axis]:
                    candidates[row, axis] = min(max(candidates[row, axis], frame[LOW, axis]), frame[HIGH, axis])
                    velocity[particle, axis] = 0.0
    return gbest, restarts
