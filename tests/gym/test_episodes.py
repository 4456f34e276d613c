"""The quick ways to play episodes give the bits of the plain one."""

import gymnasium
import numpy as np
import pytest

import elude
from elude.core.evaluator import Evaluator
from elude.gym import processes
from elude.gym.changed import Changed
from elude.gym.environments import facts_of
from elude.gym.episodes import simulated, stepped
from elude.gym.physics import PHYSICS
from tests.serving import wait_for


@pytest.mark.parametrize("env", PHYSICS)
@pytest.mark.filterwarnings("ignore:.*out of date")
def test_compiled_physics_equal_gymnasiums(env):
    facts, rng = facts_of(env, {}), np.random.default_rng(0)
    sizes, numbers = np.array([facts.inputs, 5, facts.outputs]), facts.parameters.items()
    for scale in (0.3, 1, 3, 10, 50, 50):
        changed = Changed(facts, {name: usual * rng.uniform(0.5, 2) for name, usual in numbers if usual})
        candidates = rng.normal(0, scale, (5, 5 * (facts.inputs + 1) + 6 * facts.outputs))
        episodes = changed, sizes, candidates, rng.integers(1000, size=5).tolist(), 150
        assert simulated(*episodes).tolist() == stepped(*episodes).tolist()


def test_what_the_compiled_physics_lack_is_left_to_gymnasium():
    def problem(noise):
        phases = [{"iterations": 1}, {"iterations": 1, "parameters": {"torque_noise_max": noise}}]
        return elude.Spec.parse({"problem": {"kind": "gym", "env": "Acrobot-v1", "phases": phases}}).problem

    assert (problem(0).releases_gil, problem(0.5).releases_gil) == (True, False)


def test_an_acrobot_that_blows_up_is_invalid():
    problem = {"kind": "gym", "env": "Acrobot-v1", "parameters": {"dt": 1000}, "phases": [{"iterations": 1}]}
    assert elude.run({"seed": 1, "problem": problem}).summary["invalid"] == 32


def test_threads_leave_the_digest_as_it_is():
    spec = {"seed": 1, "problem": {"kind": "gym", "env": "Pendulum-v1", "phases": [{"iterations": 10}]}}
    assert elude.run(spec, threads=1).digest == elude.run(spec, threads=3).digest


def lake():
    phases = [{"iterations": 6, "parameters": {"success_rate": 0.9}}]
    return elude.Spec.parse({"seed": 1, "problem": {"kind": "gym", "env": "FrozenLake-v1", "phases": phases}})


def test_children_share_stepped_episodes_and_may_die(monkeypatch):
    monkeypatch.setattr(processes, "SECONDS_ALONE", 0)
    monkeypatch.setattr(processes, "SMALLEST_CHUNK_SECONDS", 1e-6)
    alone, spec, scored = elude.run(lake(), threads=1), lake(), []
    evaluate, experiment = spec.problem.evaluate, spec.problem.experiment(spec)
    monkeypatch.setattr(spec.problem, "evaluate", lambda batch: scored.append(len(batch)) or evaluate(batch))
    rows = [experiment.advance(Evaluator(2), 0).rows]
    (child,) = wait_for(lambda: experiment.processes.ready)
    rows += [experiment.advance(Evaluator(2), 0).rows for _ in range(4)]
    child.end()
    rows += [experiment.advance(Evaluator(2), 0).rows]
    assert scored == [32, 16, 16, 16, 16, 32]
    np.testing.assert_array_equal(np.vstack(rows).T, [alone.metrics[name] for name in experiment.columns])


def test_a_child_is_used_only_if_it_repeats_a_known_result(monkeypatch):
    monkeypatch.setitem(gymnasium.registry["FrozenLake-v1"].kwargs, "reward_schedule", (5, 5, 5))
    problem, ready = lake().problem, []
    share = elude.Batch(problem.space.sample(np.random.default_rng(0), 1), 1)
    for error, children in ((1, 0), (0, 1)):
        processes._start_child(ready, problem, share, problem.score(share).fitness + error)
        assert len(ready) == children
