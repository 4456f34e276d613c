"""Playing episodes: by calling an environment's `step` or, where we have its physics, in one compiled loop."""

from collections.abc import Callable, Sequence
from copy import copy
from functools import cache, partial
from typing import Any

import numpy as np
from gymnasium import spaces

from elude.core.contracts import Floats
from elude.core.errors import InputError
from elude.gym.changed import Changed
from elude.gym.physics import PHYSICS, Constants, Outcome
from elude.gym.policy import Sizes, compiled, forward, policy
from elude.gym.spaces import limits, squashed
from elude.kernels.compiling import stage

WHOLE, PLAIN = (int, np.integer), (float, int)


def stepped(changed: Changed, sizes: Sizes, candidates: Floats, seeds: Sequence[int], most_steps: int) -> Floats:
    """The return and the length of one episode for each candidate, as (2, candidates)."""
    env, outcomes = changed.env, np.empty((2, len(candidates)))
    network = policy(sizes, env.observation_space, env.action_space)
    recurring = isinstance(env.observation_space, spaces.Discrete) and isinstance(env.action_space, spaces.Discrete)
    for row, (weights, seed) in enumerate(zip(candidates, seeds, strict=True)):
        observation, gained, steps, terminated, truncated = changed.reset(seed), 0.0, 0, False, False
        step, act = changed.env.step, partial(network, weights)
        remembered = cache(act) if recurring else act
        while steps < most_steps and not (terminated or truncated):
            action = remembered(observation) if recurring and isinstance(observation, WHOLE) else act(observation)
            observation, reward, terminated, truncated, _ = step(action)
            gained += float(reward) if isinstance(reward, PLAIN) else _number(reward)
            steps += 1
        outcomes[:, row] = gained, steps
    return outcomes


def _number(reward: Any) -> float:
    if reward is None or (values := np.asarray(reward, np.float64)).size != 1:
        raise InputError(f"a reward must be one number, but the environment gave {reward!r:.100}")
    return values.item()


def simulated(changed: Changed, sizes: Sizes, candidates: Floats, seeds: Sequence[int], most_steps: int) -> Floats:
    """The same as `stepped`, to the bit. The environment only supplies its constants and each episode's start."""
    env: Any = copy(changed.env)  # Threads share the original.
    physics, actions = PHYSICS[changed.facts.id], env.action_space
    starts = {seed: np.concatenate([env.reset(seed=seed)[0], env.state], dtype=np.float64) for seed in set(seeds)}
    bounds = () if isinstance(actions, spaces.Discrete) else tuple(side.item() for side in limits(actions))
    constants, outcomes = tuple(map(float, physics.constants(env))), np.empty((2, len(candidates)))
    play = _kernel(physics.step, _within if bounds else _largest)
    rows, units = np.array([starts[seed] for seed in seeds]), np.empty(sizes.sum())
    play(constants, bounds, sizes, candidates, rows, most_steps, units, outcomes)
    return outcomes


@stage
def _largest(outputs: Floats, bounds: Constants) -> Any:
    return outputs.argmax()


@stage
def _within(outputs: Floats, bounds: Constants) -> Any:
    return np.float32(squashed(outputs[0], bounds[0], bounds[1]))


@cache
def _kernel(step: Callable[..., Outcome], action: Callable[..., Any]) -> Callable[..., None]:
    def play(
        constants: Constants,
        bounds: Constants,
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
                chosen = action(units[forward(weights, sizes, units) :], bounds)
                observation, reward, ended = step(constants, state, chosen, steps == 0)
                for index, value in enumerate(observation):
                    units[index] = np.float32(value)
                gained, steps = gained + reward, steps + 1
            outcomes[0, row], outcomes[1, row] = gained, steps

    return compiled(play, step.__name__, _nrt=False)
