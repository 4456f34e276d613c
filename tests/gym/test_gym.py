import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import elude
from elude.core.errors import SpecError
from elude.gym.changed import Changed
from elude.gym.environments import facts_of
from elude.gym.policy import policy
from elude.running.local import load
from tests.gym.outside import fitness_of, problem_of
from tests.serving import Server


def test_the_example_is_learned_in_every_phase():
    spec = load(Path(__file__).parents[2] / "examples" / "gym" / "cartpole.yaml").data
    results = [elude.run(spec | {"seed": seed}, threads=1) for seed in range(1, 6)]
    assert [phase["label"] for phase in results[0].summary["phases"]] == ["length 0.5", "length 3", "length 0.1"]

    def median_return(learned_by, played_in):
        trials = (elude.Batch(np.tile(run.strategies[learned_by], (8, 1)), played_in, held_out=True) for run in results)
        return np.median(
            [run.spec.problem.score(batch).fitness.mean() for run, batch in zip(results, trials, strict=True)]
        )

    assert np.median([result.metrics["mean"][0] for result in results]) < 100
    for end in (30, 60, 90):
        assert median_return(end, end) >= 475  # Gymnasium's "solved"
    for end in (60, 90):  # Had it stopped learning after the first phase:
        assert median_return(30, end) < 250


def test_a_phase_changes_the_physics_with_all_that_follows_from_it():
    length, mass, push = 2.0, 0.5, 10.0
    changed = Changed(facts_of("CartPole-v1", {}), {"length": length, "masspole": mass})
    changed.reset(1)
    changed.env.unwrapped.state = np.zeros(4)
    _, speed, _, spin = changed.env.step(1)[0]
    # The equations of motion, solved for an upright pole at rest.
    turning = -push / (length * (4 / 3 * (1 + mass) - mass))
    assert (spin, speed) == pytest.approx((0.02 * turning, 0.02 * (push - mass * length * turning) / (1 + mass)))


def test_returns_equal_those_of_a_plain_gymnasium_loop():
    problem = problem_of(env="Pendulum-v1", hidden=[], parameters={"g": 3}, episodes=2)
    batch, env = elude.Batch(np.array([[0.1, 0.5, -1, 0.3]]), 1), gymnasium.make("Pendulum-v1", g=3.0)
    total = 0
    for (seed,) in problem._seeds(batch):
        observation, truncated = env.reset(seed=seed)[0], False
        while not truncated:
            action = np.float32([2 * np.tanh(0.1 + observation @ [0.5, -1, 0.3])])
            observation, reward, _, truncated, _ = env.step(action)
            total += reward
    assert problem.score(batch).fitness[0] == pytest.approx(total / 2, rel=1e-5)


def test_a_phase_leaves_no_trace_in_the_next():
    short = {"env": "Pendulum-v1", "steps": 20}
    changing = problem_of(**short, phases=[{"iterations": 1, "parameters": {"max_torque": 9}}, {"iterations": 1}])
    steady = problem_of(**short)
    assert (fitness_of(changing, 1) != fitness_of(steady, 1)).all()
    assert (fitness_of(changing, 2) == fitness_of(steady, 2)).all()


@pytest.mark.parametrize("hidden", [1, 3, 4, 9])
def test_the_network_is_the_documented_one(hidden):
    weights, inputs = np.random.default_rng(0).normal(size=hidden * 5 + 2 * (hidden + 1)), np.float32([1, -2, 0.5, 0])
    first, second = weights[: hidden * 5].reshape(hidden, 5), weights[hidden * 5 :].reshape(2, -1)
    act = policy(np.array([4, hidden, 2]), spaces.Box(-9, 9, (4,)), spaces.Box(-np.inf, np.inf, (2,), np.float64))
    assert act(weights, inputs) == pytest.approx(second @ [1, *np.tanh(first @ [1, *inputs])])


def test_actions_lie_in_their_space():
    def action(space, outputs):
        return policy(np.array([1, 3]), spaces.Discrete(1), space)(np.repeat(outputs, 2) / 2, 0)

    box = spaces.Box(np.float32([[0, -np.inf, 1]]), np.float32([[4, np.inf, np.inf]]))
    assert action(box, [0, -70, -5]).tolist() == [[2, -70, 1]]
    assert action(spaces.Discrete(3, start=-1), [5, 1, 2]) == -1


def test_a_switch_may_differ_between_phases():
    phases = [{"iterations": 1, "parameters": {"sutton_barto_reward": on}} for on in (False, True)]
    problem = problem_of(phases=phases, steps=400)
    assert [span.label for span in problem.spans] == ["sutton_barto_reward false", "sutton_barto_reward true"]
    assert (fitness_of(problem, 1) > 5).all()
    assert (fitness_of(problem, 2) == -1).all()


def test_parameters_decide_the_policys_size_only_if_they_hold_throughout(monkeypatch):
    def make(wide=False):
        env = gymnasium.make("CartPole-v1").unwrapped
        env.action_space = spaces.Discrete(2 + wide)
        return env

    monkeypatch.setitem(gymnasium.registry, "Wide-v0", gymnasium.envs.registration.EnvSpec("Wide-v0", make))
    assert problem_of(env="Wide-v0", parameters={"wide": True}).settings.layers == [4, 8, 3]
    with pytest.raises(SpecError, match=r"phase 1, parameters: .* the policy would not fit"):
        fitness_of(problem_of(env="Wide-v0", phases=[{"iterations": 1, "parameters": {"wide": True}}]))


@pytest.mark.parametrize(
    ("env", "parameters"),
    [("Pendulum-v1", {"l": 0}), ("Pendulum-v1", {"max_torque": -1}), ("CartPole-v1", {"masspole": 0, "masscart": 0})],
)
def test_impossible_parameters_stop_a_run_before_it_starts(env, parameters):
    phases = [{"iterations": 10**6}, {"iterations": 1, "parameters": parameters}]
    with pytest.raises(SpecError, match=rf"phase 2, parameters: {env} cannot run with"):
        elude.run({"problem": {"kind": "gym", "env": env, "phases": phases}})


@pytest.mark.parametrize("env", ["acrobot-v1", "FrozenLake-v1", "Blackjack-v1", "elude/Maze-v0"])
def test_other_kinds_of_space_work(env):
    problem = problem_of(env=env, steps=10)
    assert np.isfinite(fitness_of(problem)).all()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"env": "this:CartPole-v1"}, "problem.env: an id of the form 'module:Name'"),
        ({"env": "this"}, "no Gymnasium environment 'this' is registered here"),
        ({"env": "CartPole-v7"}, "did you mean 'CartPole-v"),
        ({"env": "GymV21Environment-v0"}, "cannot be made here"),
        ({"parameters": {"polemass_length": 1}}, "follows from other parameters"),
        ({"parameters": {"step": 1}}, "is no parameter of CartPole-v1"),
        ({"parameters": {"length": True}}, "not a switch"),
        ({"env": "FrozenLake-v1", "parameters": {"is_slippery": 0}}, "write true or false"),
        ({"parameters": {"length": "0,5"}}, "has a comma"),
        ({"phases": [{"iterations": 1, "parameters": {"lenght": 1}}]}, r"phase 1, parameters\.lenght: .* length"),
        ({"hidden": [5000, 5000]}, "past the limit"),
    ],
)
def test_bad_settings_are_explained_and_import_nothing(settings, message):
    with pytest.raises(SpecError, match=message):
        problem_of(**settings)
    assert "this" not in sys.modules


THIRD_PARTY = """
import os
import gymnasium

class Tap(gymnasium.Env):
    observation_space = action_space = gymnasium.spaces.Discrete(2)

    def __init__(self, flow=1.0):
        self.reward = 2 * flow

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        if self.reward < 0:
            os._exit(9)
        return 0, self.reward, False, False, {}

gymnasium.register("mine/Tap-v0", Tap, max_episode_steps=5)
"""


def test_an_operators_environment_runs_in_a_child_of_the_server(tmp_path):
    (plugin := tmp_path / "tap.py").write_text(THIRD_PARTY)

    def spec(flow):
        phases = [{"iterations": 1}, {"iterations": 1, "parameters": {"flow": flow}}]
        return {"problem": {"kind": "gym", "env": "mine/Tap-v0", "phases": phases}}

    with Server(tmp_path, "--plugin", plugin) as server:
        assert "exited with status 9" in server.wait(server.submit(spec(-1)))["error"]
        assert server.get(f"/api/runs/{server.finish(spec(3))['id']}/metrics")["best"] == [10, 30]
