"""Playing episodes: by calling an environment's `step` or, where we have its physics, in one compiled loop."""

from collections.abc import Callable, Sequence
from copy import copy
from functools import cache, partial
from typing import Any

import numpy as np
from gymnasium import spaces

from elude.compiling import stage
from elude.contracts import Floats
from elude.gym.environments import Changed
from elude.gym.physics import PHYSICS, Constants, Outcome
from elude.gym.policy import Sizes, compiled, forward, policy, squashed


def stepped(changed: Changed, sizes: Sizes, candidates: Floats, seeds: Sequence[int], most_steps: int) -> Floats:
    """The return and the length of one episode for each candidate, as (2, candidates)."""
    env, outcomes = changed.env, np.empty((2, len(candidates)))
    step, network = env.step, policy(sizes, env.observation_space, env.action_space)
    recurring = isinstance(env.observation_space, spaces.Discrete) and isinstance(env.action_space, spaces.Discrete)
    for row, (weights, seed) in enumerate(zip(candidates, seeds, strict=True)):
        act = cache(partial(network, weights)) if recurring else partial(network, weights)
        observation, gained, steps, terminated, truncated = changed.reset(seed), 0.0, 0, False, False
        while steps < most_steps and not (terminated or truncated):
            observation, reward, terminated, truncated, _ = step(act(observation))
            gained += float(reward)
            steps += 1
        outcomes[:, row] = gained, steps
    return outcomes


def simulated(changed: Changed, sizes: Sizes, candidates: Floats, seeds: Sequence[int], most_steps: int) -> Floats:
    """The same as `stepped`, to the bit. The environment only supplies its constants and each episode's start."""
    env: Any = copy(changed.env)  # Threads share the original.
    physics, actions = PHYSICS[changed.id], env.action_space
    starts = {seed: np.concatenate([env.reset(seed=seed)[0], env.state], dtype=np.float64) for seed in set(seeds)}
    limits = () if isinstance(actions, spaces.Discrete) else (actions.low.item(), actions.high.item())
    constants, outcomes = tuple(map(float, physics.constants(env))), np.empty((2, len(candidates)))
    play = _kernel(physics.step, _within if limits else _largest)
    rows, units = np.array([starts[seed] for seed in seeds]), np.empty(sizes.sum())
    play(constants, limits, sizes, candidates, rows, most_steps, units, outcomes)
    return outcomes


@stage
def _largest(outputs: Floats, limits: Constants) -> Any:
    return outputs.argmax()


@stage
def _within(outputs: Floats, limits: Constants) -> Any:
    return np.float32(squashed(outputs[0], limits[0], limits[1]))


@cache
def _kernel(step: Callable[..., Outcome], action: Callable[..., Any]) -> Callable[..., None]:
    def play(
        constants: Constants,
        limits: Constants,
        sizes: Sizes,
        candidates: Floats,
        starts: Floats,
        most_steps: int,
        units: Floats,
        outcomes: Floats,
    ) -> None:
        """A row of `starts` holds the first observation and then the state."""
        for row in range(len(candidates)):
            for index in range(sizes[0]):
                units[index] = starts[row, index]
            weights, state, gained, steps, ended = candidates[row], starts[row, sizes[0] :], 0.0, 0, False
            while steps < most_steps and not ended:
                chosen = action(units[forward(weights, sizes, units) :], limits)
                observation, reward, ended = step(constants, state, chosen, steps == 0)
                for index, value in enumerate(observation):
                    units[index] = np.float32(value)
                gained, steps = gained + reward, steps + 1
            outcomes[0, row], outcomes[1, row] = gained, steps

    return compiled(play, step.__name__, _nrt=False)
