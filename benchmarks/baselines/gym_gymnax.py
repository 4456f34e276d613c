"""A generation's episodes in gymnax, on one core. Reads a case as JSON, and prints its seconds per step."""

import json
import os
import sys
import time
from itertools import pairwise

if hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])

import gymnax
import jax
import jax.numpy as jnp


def seconds_per_step(name, layers, candidates):
    env, parameters = gymnax.make(name)
    key, steps = jax.random.PRNGKey(0), int(parameters.max_steps_in_episode)

    def episode(network):
        def step(carried, _):
            values, state = carried
            for biases, weights in network[:-1]:
                values = jnp.tanh(weights @ values + biases)
            outputs = network[-1][1] @ values + network[-1][0]
            action = outputs.argmax() if len(outputs) > 1 else jnp.tanh(outputs)
            observation, state, reward, *_ = env.step_env(key, state, action, parameters)
            return (observation, state), reward

        (last, _), rewards = jax.lax.scan(step, env.reset(key, parameters), None, steps)
        return rewards.sum(), last  # With constant rewards alone, the compiler would drop the physics.

    shapes = [((candidates, units), (candidates, units, sources)) for sources, units in pairwise(layers)]
    networks = [[jax.random.normal(key, shape) for shape in pair] for pair in shapes]
    play, times = jax.jit(jax.vmap(episode)), []
    for _ in range(6):
        start = time.process_time()
        jax.block_until_ready(play(networks))
        times.append(time.process_time() - start)
    return min(times) / (steps * candidates)


if __name__ == "__main__":
    print(seconds_per_step(*json.load(sys.stdin)))
