"""The compiled steps of `Spso` and `Amppso`. `fitness` is that of the personal bests. Callers draw random numbers."""

import math
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist, squareform

from elude.core.contracts import Floats
from elude.kernels.compiling import Compiler, stage
from elude.learners import scaled_swarm
from elude.learners.scaled_swarm import BEST, POSITION, VELOCITY, WIDTH

compiled = Compiler(Path(__file__), Path(scaled_swarm.__file__))

Indices = NDArray[np.int64]


@stage
def _squares(particles: Floats, one: int, other: int) -> float:
    """The squared distance between two personal bests."""
    total = 0.0
    for axis in range(particles.shape[2]):
        total += (particles[one, BEST, axis] - particles[other, BEST, axis]) ** 2
    return total


@stage
def _distance(particles: Floats, particle: int, vector: int, point: Floats) -> float:
    total = 0.0
    for axis in range(len(point)):
        total += (particles[particle, vector, axis] - point[axis]) ** 2
    return math.sqrt(total)


@stage
def _best(fitness: Floats, start: int, stop: int, but: int) -> int:
    best = start + (start == but)
    for particle in range(start, stop):
        best = particle if particle != but and fitness[particle] > fitness[best] else best
    return best


@stage
def _centroid(particles: Floats, start: int, stop: int, centroid: Floats) -> None:
    for axis in range(len(centroid)):
        total = 0.0
        for particle in range(start, stop):
            total += particles[particle, BEST, axis]
        centroid[axis] = total / (stop - start)


@compiled
def remember(particles: Floats, fitness: Floats, asked: Indices, scores: Floats) -> None:
    for row, particle in enumerate(asked):
        if scores[row] > fitness[particle]:
            fitness[particle] = scores[row]
            for axis in range(particles.shape[2]):
                particles[particle, BEST, axis] = particles[particle, POSITION, axis]


@compiled
def fly(
    particles: Floats,
    fitness: Floats,
    starts: Indices,
    stops: Indices,
    uniform: Floats,
    constriction: float,
    attraction: float,
    bounded: bool,
) -> Indices:
    """v = chi (v + c r1 (p - x) + c r2 (g - x)) in each of these swarms. Returns the particles that moved."""
    moved, count = np.empty(len(fitness), np.int64), 0
    for swarm in range(len(starts)):
        leader = _best(fitness, starts[swarm], stops[swarm], -1)
        for particle in range(starts[swarm], stops[swarm]):
            for axis in range(particles.shape[2]):
                here = particles[particle, POSITION, axis]
                own = uniform[count, 0, axis] * (particles[particle, BEST, axis] - here)
                social = uniform[count, 1, axis] * (particles[leader, BEST, axis] - here)
                velocity = constriction * (particles[particle, VELOCITY, axis] + attraction * (own + social))
                here += velocity
                if bounded and not 0 <= here <= WIDTH:
                    here, velocity = min(max(here, 0.0), WIDTH), 0.0
                particles[particle, POSITION, axis], particles[particle, VELOCITY, axis] = here, velocity
            moved[count] = particle
            count += 1
    return moved[:count]


@stage
def _swap(order: Indices, squares: Floats, one: int, other: int) -> None:
    order[one], order[other], squares[one], squares[other] = order[other], order[one], squares[other], squares[one]


@compiled
def speciate(particles: Floats, fitness: Floats, size: int, exclusion_radius: float) -> tuple[Indices, Floats]:
    """The best particle left takes its nearest, and so on. Returns the members and spreads of those not excluded."""
    count, kept = len(fitness), 0
    order, squares, spreads = np.arange(count), np.zeros(count), np.empty(count // size)
    for start in range(0, count, size):
        seed = start
        for place in range(start, count):
            seed = place if fitness[order[place]] > fitness[order[seed]] else seed
        _swap(order, squares, start, seed)
        for place in range(start + 1, count):
            squares[place] = _squares(particles, order[start], order[place])
        for member in range(start + 1, start + size):
            nearest, least = member, squares[member]
            for place in range(member + 1, count):
                if squares[place] < least:
                    nearest, least = place, squares[place]
            _swap(order, squares, member, nearest)
        excluded = False
        for better in range(kept):
            excluded |= _squares(particles, order[start], order[better * size]) < exclusion_radius**2
        if not excluded:
            for member in range(size):
                order[kept * size + member] = order[start + member]
            spreads[kept] = math.sqrt(squares[start + size - 1])
            kept += 1
    return order[: kept * size], spreads[:kept]


@compiled
def radii(particles: Floats, edges: Indices) -> Floats:
    """The mean distance of each swarm's personal bests from their centroid."""
    found, centroid = np.zeros(len(edges) - 1), np.empty(particles.shape[2])
    for swarm in range(len(found)):
        start, stop = edges[swarm], edges[swarm + 1]
        _centroid(particles, start, stop, centroid)
        for particle in range(start, stop):
            found[swarm] += _distance(particles, particle, BEST, centroid) / (stop - start)
    return found


@compiled
def mix(
    particles: Floats,
    fitness: Floats,
    edges: Indices,
    radius: Floats,
    normal: Floats,
    chosen: NDArray[np.bool_],
    bounded: bool,
) -> Indices:
    """Moves each chosen swarm's best particle to q + a (p2 - q), where q = p1 + r N(0, I). Returns those particles."""
    moved, count = np.empty(len(chosen), np.int64), 0
    for swarm in range(len(chosen)):
        if chosen[swarm]:
            first = moved[count] = _best(fitness, edges[swarm], edges[swarm + 1], -1)
            second = _best(fitness, edges[swarm], edges[swarm + 1], first)
            for axis in range(particles.shape[2]):
                near = particles[first, BEST, axis] + radius[swarm] * normal[swarm, axis]
                here = near + normal[swarm, -1] * (particles[second, BEST, axis] - near)
                particles[first, POSITION, axis] = min(max(here, 0.0), WIDTH) if bounded else here
            count += 1
    return moved[:count]


@stage
def _reaches(particles: Floats, edges: Indices, swarm: int, other: int, radius: float, centroid: Floats) -> bool:
    _centroid(particles, edges[other], edges[other + 1], centroid)
    least = np.inf
    for particle in range(edges[swarm], edges[swarm + 1]):
        least = min(least, _distance(particles, particle, BEST, centroid))
    return least < radius


@compiled
def overlaps(particles: Floats, fitness: Floats, edges: Indices, radius: Floats) -> Indices:
    """For each swarm, a better one that it overlaps, or -1."""
    beaten_by, bests, centroid = np.full(len(radius), -1), np.empty(len(radius), np.int64), np.empty(particles.shape[2])
    for one in range(len(radius)):
        bests[one] = _best(fitness, edges[one], edges[one + 1], -1)
        for other in range(one):
            if (
                beaten_by[one] < 0
                and beaten_by[other] < 0
                and _squares(particles, bests[one], bests[other]) < min(radius[one], radius[other]) ** 2
                and _reaches(particles, edges, one, other, radius[other], centroid)
                and _reaches(particles, edges, other, one, radius[one], centroid)
            ):
                worse, better = (other, one) if fitness[bests[one]] > fitness[bests[other]] else (one, other)
                beaten_by[worse] = better
    return beaten_by


def clusters(points: Floats) -> Indices:
    """A label for each point, by complete linkage."""
    if len(points) < 2:
        return np.arange(len(points))
    distances = pdist(points)
    return _cut(squareform(distances), linkage(distances, "complete")[:, :2].astype(np.int64))


@compiled
def _cut(distances: Floats, merges: Indices) -> Indices:
    """Merges until the sum of distances inside clusters reaches the sum of the least distances between them."""
    count = len(distances)
    labels, label_of, sums, least = np.arange(count), np.arange(2 * count), distances.copy(), distances.copy()
    inside, between = 0.0, distances.sum() / 2
    for merge in range(len(merges)):
        if inside >= between:
            break
        kept, gone = label_of[merges[merge, 0]], label_of[merges[merge, 1]]
        label_of[count + merge] = kept
        inside, between = inside + sums[kept, gone], between - least[kept, gone]
        for other in range(count):
            if labels[other] == gone:
                labels[other] = kept
            elif labels[other] == other and other != kept:
                between -= max(least[kept, other], least[gone, other])
                least[kept, other] = least[other, kept] = min(least[kept, other], least[gone, other])
                sums[kept, other] = sums[other, kept] = sums[kept, other] + sums[gone, other]
    return labels
