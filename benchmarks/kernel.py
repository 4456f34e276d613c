"""The world's kernel beside the same world in scalar Numba and in JAX, on one core."""

import json
import os
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.peers import peer_python
from benchmarks.timing import print_table, side_by_side

PARTICLES, AGENT_STEPS = 32, 20 * 300
TASKS = {"grazing": "absent", "survival": "chasing", "hunting": "fleeing"}
"""In the order of the baselines' modes."""
STRETCH = 25
"""Our generations in a turn, so that it lasts as long as one of the baseline's."""
AVX2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma"}


def nanoseconds(contenders: dict, rounds: int) -> dict[str, float]:
    best = side_by_side(contenders, rounds, time.process_time)
    return {name: seconds / (PARTICLES * AGENT_STEPS) * 1e9 for name, seconds in best.items()}


def cases() -> list[tuple[str, str, list]]:
    """Trained strategies meet more food and carnivores than random ones, which costs the kernel a little."""
    import elude

    found = [(task, "random", np.random.default_rng(0).uniform(-5, 5, (PARTICLES, 77)).tolist()) for task in TASKS]
    for task in TASKS:
        run = elude.run({"seed": 1, "problem": {"kind": "world", "phases": [{"tasks": task, "iterations": 200}]}})
        found.append((task, "trained", [run.strategies[200].tolist()] * PARTICLES))
    return found


def check_same_world(name: str, counts: np.ndarray, task: str, weights: np.ndarray) -> None:
    """A baseline draws other random numbers, so each mean count must agree within its error and the grid's rounding."""
    from elude.world import World

    ours = World().simulate(weights, np.arange(len(weights)), task)
    for count, own, gaps in zip(ours._fields, ours, np.transpose(counts) - ours, strict=True):
        if abs(gaps.mean()) > 4 * gaps.std(ddof=1) / len(gaps) ** 0.5 + 0.002 * own.mean():
            raise RuntimeError(f"{name} plays another world: in {task}, its {count} is off by {gaps.mean():.3g}")


def time_numba(task: str, weights: np.ndarray) -> dict:
    from benchmarks.baselines import world_scalar
    from elude.world import World

    seeds = np.arange(PARTICLES)
    generation = partial(World().simulate, weights, seeds, task)
    scalar = partial(world_scalar.simulate, weights, seeds, list(TASKS).index(task))
    times = nanoseconds({"ours": lambda: [generation() for _ in range(STRETCH)], "scalar": scalar}, rounds=8)
    return times | {"ours": times["ours"] / STRETCH, "counts": scalar().tolist()}


def time_jax(task: str, weights: np.ndarray) -> dict:
    from benchmarks.baselines import world_jax

    generation = partial(world_jax.simulate, weights, np.arange(PARTICLES), list(TASKS).index(task))
    return nanoseconds({"jax": generation}, 4) | {"counts": generation().tolist()}


def in_own_process(python: object, timer: str, work: list, environment: dict[str, str]) -> list[dict]:
    command = [str(python), "-m", "benchmarks.kernel", timer]
    root = Path(__file__).parents[1]
    answer = subprocess.check_output(command, input=json.dumps(work), text=True, cwd=root, env=os.environ | environment)
    return json.loads(answer)


def main() -> None:
    from elude.kernels.width import WIDTH

    work = cases()
    jax = in_own_process(peer_python("jax", "jax"), "time_jax", work, {"JAX_PLATFORMS": "cpu"})
    targets = {{4: "128-bit vectors", 8: "AVX2", 16: "AVX-512"}[WIDTH]: {}} | ({"AVX2": AVX2} if WIDTH == 16 else {})
    rows = []
    for target, environment in targets.items():
        numba = in_own_process(sys.executable, "time_numba", work, environment)
        for (task, strategies, weights), times, peer in zip(work, numba, jax, strict=True):
            check_same_world("scalar Numba", times["counts"], task, np.array(weights))
            check_same_world("JAX", peer["counts"], task, np.array(weights))
            ours, others = times["ours"], (times["scalar"], peer["jax"])
            rows.append([target, TASKS[task], strategies, ours, *others, *(other / ours for other in others)])
    header = ["Ours, ns per agent-step", "Scalar Numba", "JAX", "Times faster than scalar", "Than JAX"]
    print_table(["Target", "Carnivores", "Strategies", *header], rows)


if __name__ == "__main__":
    if sys.argv[1:]:
        if hasattr(os, "sched_setaffinity"):
            os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
        timer = {"time_numba": time_numba, "time_jax": time_jax}[sys.argv[1]]
        json.dump([timer(task, np.array(weights)) for task, _, weights in json.load(sys.stdin)], sys.stdout)
    else:
        main()
