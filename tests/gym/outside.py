"""A base for environments as users write them, and short ways to play one."""

import gymnasium
import numpy as np
from gymnasium import spaces

import elude


class Plain(gymnasium.Env):
    observation_space = spaces.Box(-1, 1, (1,))
    action_space = spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return np.zeros(1, np.float32), {}

    def step(self, action):
        return np.zeros(1, np.float32), self.reward(action), False, False, {}


def problem_of(**settings):
    return elude.Spec.parse({"seed": 1, "problem": {"kind": "gym", **settings}}).problem


def batch_of(problem, iteration=1, size=3):
    return elude.Batch(problem.space.sample(np.random.default_rng(0), size), iteration)


def fitness_of(problem, iteration=1):
    return problem.score(batch_of(problem, iteration)).fitness


def run(env, iterations=1, **settings):
    problem = {"kind": "gym", "env": env, "phases": [{"iterations": iterations}], **settings}
    return elude.run({"seed": 1, "problem": problem, "learner": "pso"}, threads=1)
