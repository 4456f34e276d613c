"""An episode depends on its seed alone, or the run says that it does not."""

import random
import sys
from concurrent.futures import ThreadPoolExecutor

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

from tests.gym.outside import Plain, batch_of, fitness_of, problem_of, run


def scored_alone(problem, batch):
    return [problem.score(share).fitness[0] for share in batch.split(len(batch))]


@pytest.mark.parametrize(
    ("env", "parameters"),
    [
        ("BipedalWalker-v3", {}),
        ("LunarLander-v3", {"enable_wind": True}),
        ("Hopper-v5", {}),
        ("Ant-v5", {}),
        ("Pusher-v5", {}),
        ("Taxi-v4", {"is_rainy": True, "fickle_passenger": True}),
        ("Acrobot-v1", {"torque_noise_max": 0.5}),
    ],
)
def test_an_episode_does_not_depend_on_those_before_it(env, parameters):
    problem = problem_of(env=env, parameters=parameters, steps=200 if "Walker" in env else 60)
    batch = batch_of(problem, size=8)
    assert problem.score(batch).fitness.tolist() == scored_alone(problem, batch)


class Tiring(Plain):
    made = 0

    def __init__(self):
        Tiring.made += 1
        self.efforts = []

    def reward(self, action):
        self.efforts.append(action)
        return -len(self.efforts)


def test_what_reset_forgets_to_clear_is_not_carried_over(register):
    assert fitness_of(problem_of(env=register(Tiring))).tolist() == [-15] * 3


def test_an_environment_that_resets_completely_is_made_once_for_a_batch(register):
    class Declaring(Tiring):
        metadata = {"render_modes": [], "resets_completely": True}  # noqa: RUF012

    problem = problem_of(env=register(Declaring))
    fitness_of(problem)
    before = Tiring.made
    fitness_of(problem)
    assert Tiring.made == before + 1


DRAWS = {
    "action space": lambda env: env.action_space.sample(),
    "observation space": lambda env: env.observation_space.sample()[0],
    "another space": lambda env: env.goals.sample()[0],
    "np.random": lambda env: np.random.normal(),
    "random": lambda env: random.gauss(),
    "unseeded np_random": lambda env: env.np_random.random(),
    "constructor": lambda env: env.layout,
}


def drawing(draw):
    class Drawing(Plain):
        action_space = spaces.Discrete(1000)

        def __init__(self):
            self.goals, self.layout = spaces.Box(0, 1, (1,)), np.random.random() + random.random()

        def reset(self, *, seed=None, options=None):
            return [0], {}

        def reward(self, action):
            return draw(self)

    return Drawing


@pytest.mark.parametrize("source", DRAWS)
def test_other_sources_of_randomness_repeat(register, source):
    env = register(drawing(DRAWS[source]))
    first = run(env, 2, hidden=[])
    np.random.random(), random.random()
    assert run(env, 2, hidden=[]).digest == first.digest
    assert not first.summary["warnings"]
    assert len(set(first.metrics["best"])) == (1 if source == "constructor" else 2)


def test_the_users_generators_are_left_as_they_were(register):
    def draws(between):
        np.random.seed(5), random.seed(5)
        np.random.normal(), random.gauss()  # Each keeps a second value for the next call.
        between()
        return np.random.normal(size=3).tolist(), random.gauss(), random.random()

    env = register(drawing(lambda env: np.random.normal() + random.gauss()))
    assert draws(lambda: run(env, hidden=[])) == draws(lambda: None)


def test_threads_do_not_draw_each_others_numbers(register):
    problem = problem_of(env=register(drawing(DRAWS["np.random"])), steps=200, hidden=[])
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            together = list(pool.map(lambda iteration: fitness_of(problem, iteration).tolist(), range(1, 9)))
    finally:
        sys.setswitchinterval(interval)
    assert together == [fitness_of(problem, iteration).tolist() for iteration in range(1, 9)]


def test_a_wrapper_may_draw_too(register):
    def sticky():
        env = gymnasium.envs.classic_control.CartPoleEnv()
        return gymnasium.wrappers.TransformAction(env, lambda action: env.action_space.sample(), spaces.Discrete(2))

    problem = problem_of(env=register(sticky), steps=100, episodes=3)
    assert fitness_of(problem).tolist() == fitness_of(problem).tolist()


def test_a_run_that_cannot_repeat_says_so(register):
    (warning,) = run(register(drawing(lambda env: np.random.default_rng().random())), hidden=[]).summary["warnings"]
    assert "Outside-v0 does not repeat" in warning
