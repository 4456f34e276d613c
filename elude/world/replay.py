"""Frames that show a strategy at work, as JSON.

A request names `iteration` (the nearest measured strategy is shown; default: the latest) or an archive `entry`. It may
name other `tasks`, and the `seed` of a world; by default that is the iteration's first held-out world. The answer:

    type                 "world"
    iteration, entry     what is shown; `entry` may be null
    seed, tasks, label   `seed` is null for the default world
    size, grid           positions are whole grid units; times size / grid they are in the world's units
    steps, every         there is a frame every `every` steps, from step 0, and one of the last step
    fitness, counts      how the evaluation ended
    normalisers          keyed like `counts`
    radii                eat, collision, catch, hunt and obstacle, in the world's units
    carnivore_mode       "absent", "chase" or "flee"
    nearest, species     name, count, speed, senses and `sensed`: how many of each kind each member senses
    obstacles            x, y, x, y, ...
    frames
        step, counts         food, collisions, deaths, credits and travel so far
        agents, carnivores   x, y, x, y, ...; agents are in the order of their species
        food                 index, x, y, ... of the pieces that moved since the frame before; at first, all
        died, caught         the agents and carnivores that reappeared since the frame before
        touching             the agents that collide in these positions
        sensed               agent by agent and kind by kind, the indices of the bodies sensed; empty if `every` > 1
"""

from collections.abc import Callable, Mapping

import numpy as np

from elude.core.contracts import Floats, Json, Record
from elude.core.errors import InputError
from elude.core.phases import phase_at
from elude.world.episode import Episode
from elude.world.kernel.layout import AGENTS, CARNIVORES, FOOD, OBSTACLES
from elude.world.settings import GRID
from elude.world.simulation import Simulation
from elude.world.tasks import SENSES, Counts, read_tasks

MOST_NUMBERS = 250_000
"""Frames are downsampled to hold about this many."""


def replay(
    record: Record, request: Mapping[str, str], simulation: Callable[..., Simulation], first_seed: Callable[..., int]
) -> Json:
    """The last two are the problem's methods."""
    entry, seed = _number(request, "entry"), _number(request, "seed")
    if entry is None:
        iteration, weights = _measured_strategy(record, _number(request, "iteration"))
    else:
        iteration, weights = _archived_strategy(record, entry)
    if not np.isfinite(weights).all():
        raise InputError("that strategy has weights that are not finite, so it cannot be played")
    tasks = read_tasks(request["tasks"]) if request.get("tasks") else None
    world_seed = first_seed(iteration, held_out=True) if seed is None else seed
    episode = Episode(simulation(iteration, tasks), world_seed, weights)
    return {"iteration": iteration, "entry": entry, "seed": seed} | film(episode)


def _number(request: Mapping[str, str], name: str) -> int | None:
    if (text := request.get(name, "")) == "":
        return None
    try:
        if abs(number := int(text)) < 2**63:
            return number
    except ValueError:
        pass
    raise InputError(f"{name} must be a whole number of at most 18 digits, not '{str(text)[:40]}'")


def _measured_strategy(record: Record, wanted: int | None) -> tuple[int, Floats]:
    strategies = record.strategies
    if not strategies:
        raise InputError("there is nothing to replay yet: the first strategy is recorded at iteration 10")
    target, spans = max(strategies) if wanted is None else wanted, record.spec.problem.spans
    phase = spans[phase_at(spans, target)]
    # Just after a change, the nearest of all would be the previous task's.
    iteration = min(strategies, key=lambda known: (not phase.first <= known <= phase.last, abs(known - target)))
    return iteration, strategies[iteration]


def _archived_strategy(record: Record, entry: int) -> tuple[int, Floats]:
    for event in record.events:
        if event["kind"] == "archive_store" and event.get("entry") == entry and "weights" in event:
            return max(event.get("learned_at") or event["iteration"], 1), np.array(event["weights"], np.float64)
    raise InputError(f"this run has no archive entry {entry}")


def film(episode: Episode) -> Json:
    """Plays a fresh episode to its end."""
    simulation, world = episode.simulation, episode.simulation.world
    carnivores = len(episode.places(CARNIVORES))
    per_frame = 3 * (world.agents + carnivores) + world.food + int(episode.sensing.sum()) + 30
    every = -(-world.steps // max(MOST_NUMBERS // per_frame, 10))
    frames = [_frame(episode, -1, every)]
    while (before := episode.step) < world.steps:
        episode.advance(min(every, world.steps - before))
        frames.append(_frame(episode, before, every))
    radii = ("eat", "collision", "catch", "hunt", "obstacle")
    return {
        "type": "world",
        "tasks": list(simulation.tasks),
        "label": " + ".join(simulation.tasks),
        "size": world.size,
        "grid": GRID,
        "steps": world.steps,
        "every": every,
        "fitness": episode.fitness,
        "counts": dict(zip(Counts._fields, frames[-1]["counts"], strict=True)),
        "normalisers": world.scale,
        "radii": {name: getattr(world, f"{name}_radius") for name in radii},
        "carnivore_mode": "absent" if not carnivores else "flee" if "hunting" in simulation.tasks else "chase",
        "nearest": world.nearest,
        "species": _species(episode),
        "obstacles": episode.places(OBSTACLES).ravel().tolist(),
        "frames": frames,
    }


def _species(episode: Episode) -> list[Json]:
    species, first = [], 0
    for group in episode.simulation.world.team:
        sensed = dict(zip(SENSES, episode.sensing[first].sum(1).tolist(), strict=True))
        senses = [sense for sense in SENSES[: episode.simulation.kinds] if sense in group.senses]
        abilities = {"speed": group.speed, "senses": senses, "sensed": sensed}
        species.append({"name": group.name, "count": group.agents} | abilities)
        first += group.agents
    return species


def _frame(episode: Episode, since: int, every: int) -> Json:
    food = episode.reappeared(FOOD, since)
    *events, travel = (count[0] for count in episode.counts)
    return {
        "step": episode.step,
        "counts": [*map(int, events), float(f"{travel:.6g}")],
        "agents": episode.places(AGENTS).ravel().tolist(),
        "carnivores": episode.places(CARNIVORES).ravel().tolist(),
        "food": np.column_stack([food, episode.places(FOOD)[food]]).ravel().tolist(),
        "died": episode.reappeared(AGENTS, max(since, 0)).tolist(),
        "caught": episode.reappeared(CARNIVORES, max(since, 0)).tolist(),
        "touching": episode.touching.tolist(),
        "sensed": episode.nearest[episode.sensing].tolist() if every == 1 else [],
    }
