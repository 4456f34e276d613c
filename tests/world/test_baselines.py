"""The speed-ups mean something only if the baselines play our world. JAX's is checked whenever it is timed."""

import numpy as np
import pytest

import elude
from benchmarks.baselines import world_scalar
from benchmarks.kernel import TASKS, check_same_world

WORLDS = 160


@pytest.mark.parametrize(("mode", "task"), list(enumerate(TASKS)))
def test_the_scalar_baseline_plays_the_kernel_s_world(mode, task):
    problem = {"kind": "world", "phases": [{"tasks": task, "iterations": 60}]}
    trained = elude.run({"seed": 1, "problem": problem, "learner": "recall"}, threads=1).strategies[60]
    for weights in (np.random.default_rng(0).uniform(-5, 5, (WORLDS, len(trained))), np.tile(trained, (WORLDS, 1))):
        check_same_world("scalar Numba", world_scalar.simulate(weights, np.arange(WORLDS), mode), task, weights)
