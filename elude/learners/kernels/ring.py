"""The ring swarm's steps over every coordinate. As NumPy calls they would take a tenth of a paper-size run."""

import math
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from elude.core.contracts import Floats
from elude.kernels.compiling import Compiler

Indices = NDArray[np.intp]

compiled = Compiler(Path(__file__))


@compiled
def remember(bests: tuple[Floats, Floats, Indices], position: Floats, fitness: Floats, age: int) -> None:
    """Updates the personal bests, which change only on a strictly higher fitness."""
    best_position, best_fitness, best_age = bests
    for particle in range(len(position)):
        if fitness[particle] > best_fitness[particle]:
            best_fitness[particle], best_age[particle] = fitness[particle], age
            for axis in range(position.shape[1]):
                best_position[particle, axis] = position[particle, axis]


@compiled
def find_leaders(members: Indices, best_fitness: Floats, leaders: Indices) -> None:
    """The particle that holds each sub-swarm's lbest; ties go to the first member."""
    for group in range(len(members)):
        leaders[group] = members[group, 0]
        for place in range(members.shape[1]):
            if best_fitness[members[group, place]] > best_fitness[leaders[group]]:
                leaders[group] = members[group, place]


@compiled
def diversity(position: Floats, centre: Floats) -> float:
    """The mean distance to the particles' centre, which is added to the zeros in `centre`."""
    count, dimension = position.shape
    for particle in range(count):
        for axis in range(dimension):
            centre[axis] += position[particle, axis] * (1 / count)
    total = 0.0
    for particle in range(count):
        square = 0.0
        for axis in range(dimension):
            offset = position[particle, axis] - centre[axis]
            square += offset * offset
        total += math.sqrt(square)
    return total / count


@compiled
def move(
    swarm: tuple[Floats, Floats, Floats, Floats, Indices],
    leaders: Indices,
    limits: Floats,
    scale: Floats,
    pulls: tuple[float, float, float],
    draws: Floats,
) -> None:
    position, velocity, best_position, best_fitness, home = swarm
    inertia, cognitive, social = pulls
    for particle in range(len(position)):
        group = home[particle]
        # A corner follows the previous sub-swarm, limit included, if that one's lbest is strictly better.
        if home[particle - 1] != group and best_fitness[leaders[group - 1]] > best_fitness[leaders[group]]:
            group -= 1
        x, v, pbest, lbest = (
            position[particle],
            velocity[particle],
            best_position[particle],
            best_position[leaders[group]],
        )
        r1, r2 = draws[0, particle], draws[1, particle]
        for i in range(len(x)):
            step = inertia * v[i] + cognitive * r1[i] * (pbest[i] - x[i]) + social * r2[i] * (lbest[i] - x[i])  # eq. 3
            limit = limits[group] * scale[i]
            v[i] = min(max(step, -limit), limit)
            x[i] += v[i]  # eq. 4
