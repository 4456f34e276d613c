"""The problem `gym` beside the ways in which Gymnasium is usually driven, beside gymnax, and on all cores."""

import json
import subprocess
import time
from functools import partial
from itertools import pairwise
from pathlib import Path

import gymnasium
import numpy as np

import elude
from benchmarks.peers import peer_python
from benchmarks.timing import print_table, side_by_side
from elude.core.parallel.cores import usable_cores

CANDIDATES = 32
GYMNAX = Path(__file__).parent / "baselines" / "gym_gymnax.py"
CASES = [
    *((name, [8]) for name in ("CartPole-v1", "Pendulum-v1", "MountainCar-v0", "MountainCarContinuous-v0")),
    ("Acrobot-v1", [8]),
    ("Pendulum-v1", [64, 64]),
    ("FrozenLake8x8-v1", [8]),
]


def spec(name, hidden, iterations):
    problem = {"kind": "gym", "env": name, "hidden": hidden, "phases": [{"iterations": iterations}]}
    return {"seed": 1, "problem": problem, "learner": {"kind": "pso", "refresh_every": 3}}


def network(layers, candidates):
    """Each layer's (biases, weights), for all candidates at once."""
    ends = np.cumsum([(sources + 1) * units for sources, units in pairwise(layers)])
    parts = zip(np.split(candidates, ends[:-1], axis=1), layers[1:], strict=True)
    tables = [part.reshape(len(candidates), units, -1) for part, units in parts]
    return [(table[..., :1].copy(), table[..., 1:].copy()) for table in tables]


def act(layers, values, space):
    for biases, weights in layers[:-1]:
        values = np.tanh(weights @ values + biases)
    outputs = (layers[-1][1] @ values + layers[-1][0])[..., 0]
    return outputs.argmax(-1) if isinstance(space, gymnasium.spaces.Discrete) else np.tanh(outputs) * space.high


def as_column(space):
    if isinstance(space, gymnasium.spaces.Discrete):
        return np.eye(space.n)[..., None].__getitem__
    return lambda observation: observation[..., None]


def plain_loop(env, layers, steps):
    first, inputs = [(biases[0], weights[0]) for biases, weights in layers], as_column(env.observation_space)
    observation, _ = env.reset(seed=1)
    for _ in range(steps):
        observation, _, terminated, truncated, _ = env.step(act(first, inputs(observation), env.action_space)[()])
        if terminated or truncated:
            observation, _ = env.reset()


def vector_loop(envs, layers, steps):
    """Every environment is kept busy, which flatters it: a generation would wait for its longest episode."""
    (observations, _), inputs = envs.reset(seed=1), as_column(envs.single_observation_space)
    for _ in range(steps // CANDIDATES):
        observations = envs.step(act(layers, inputs(observations), envs.single_action_space))[0]


def gymnax_microseconds(name, layers):
    command, case = [peer_python("gymnax", "gymnax==1.1.0"), GYMNAX], json.dumps([name, layers, CANDIDATES])
    return 1e6 * float(subprocess.check_output(command, input=case, text=True))


def one_core(name, hidden):
    """A generation around a strategy that has had some training, as most of a run's are."""
    trained = elude.run(spec(name, hidden, 20), threads=1)
    problem = trained.spec.problem
    candidates = trained.strategies[20] + np.random.default_rng(1).normal(
        0, 0.01, (CANDIDATES, problem.space.dimension)
    )
    batch, layers = elude.Batch(candidates, 1), network(problem.settings.layers, candidates)
    steps = int(problem.score(batch).counts["steps"].sum())
    contenders = {
        "plain": partial(plain_loop, gymnasium.make(name), layers, steps),
        "vector": partial(vector_loop, gymnasium.make_vec(name, CANDIDATES), layers, steps),
        "ours": partial(problem.score, batch),
    }
    plain, vector, ours = (1e6 * seconds / steps for seconds in side_by_side(contenders, 3, time.process_time).values())
    gymnax = gymnax_microseconds(name, problem.settings.layers) if problem.releases_gil else ""
    return name, hidden, plain, vector, ours, min(plain, vector) / ours, gymnax, gymnax and gymnax / ours


def all_cores(name, iterations):
    runs = {
        threads: partial(elude.run, spec(name, [8], iterations), threads=threads) for threads in (1, usable_cores())
    }
    seconds = side_by_side(runs, 2)
    return name, seconds[1], seconds[usable_cores()], seconds[1] / seconds[usable_cores()]


def main():
    print("Microseconds per step. The peers' networks are NumPy's; `make_vec` has one for each of 32 environments.")
    print("gymnax has physics of its own in float32, so its returns are not Gymnasium's; its compiling is left out.\n")
    header = ["Environment", "Hidden", "Plain loop", "make_vec", "Ours", "Times faster", "gymnax", "Times faster"]
    print_table(header, [one_core(*case) for case in CASES])
    print("Whole runs, in seconds.\n")
    rows = [all_cores("Acrobot-v1", 300), all_cores("Taxi-v4", 60)]
    print_table(["Environment", "1 thread", f"{usable_cores()} threads", "Speed-up"], rows)


if __name__ == "__main__":
    main()
