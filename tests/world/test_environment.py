import copy
import pickle

import numpy as np
import pytest
from pettingzoo.test import parallel_api_test, parallel_seed_test

from elude import SpecError, World
from elude.core.errors import InputError
from elude.world.environment import parallel_env
from tests.world import rules

CHANGED = {"tasks": "hunting", "steps": 30, "obstacles": 3, "species": [{"count": 2, "senses": "food"}, {"count": 40}]}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("settings", [{"steps": 50}, {"agents": 1, "food": 0, "steps": 5}, CHANGED])
def test_pettingzoos_own_checks_pass(settings):
    parallel_api_test(parallel_env(**settings), num_cycles=60)
    parallel_seed_test(lambda: parallel_env(**settings), num_cycles=60)


def test_it_is_the_world_that_elude_scores():
    # With no weights the network's outputs are exactly one half.
    settings, tasks = {"size": 20, "steps": 55}, ("grazing", "survival")
    counts = World(**settings).simulate(np.zeros(77), 4, tasks)
    env, earned = parallel_env(tasks, **settings), 0
    env.reset(seed=4)
    while env.agents:
        observations, rewards, ended, truncated, infos = env.step(dict.fromkeys(env.agents, (0.5, 0.5)))
        earned += rewards["agent_3"]
        assert all(env.observation_space(agent).contains(seen) for agent, seen in observations.items())
        assert env.state_space.contains(env.state())
    assert all(truncated.values())
    assert not any(ended.values())
    assert infos["agent_0"] == {name: count[0] for name, count in counts._asdict().items()}
    assert earned == pytest.approx(rules.fitness(env.world, tasks, infos["agent_0"]))


def test_a_seed_decides_later_resets_too():
    def starts(seed):
        env = parallel_env()
        return [env.reset(seed=given)[0]["agent_0"].tolist() for given in (seed, None)]

    assert starts(0) == starts(0)
    assert starts(0)[0] != starts(0)[1] != starts(1)[1]


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_as_the_original_would(duplicate):
    def play(env, steps, seed):
        moves = np.random.default_rng(seed).random((steps, len(env.agents), 2))
        return [env.step(dict(zip(env.agents, move, strict=True))) for move in moves], env.state()

    env = parallel_env(**CHANGED, size=25)
    env.reset(seed=2)
    play(env, 13, seed=0)  # so that a travel window is open
    copies = [duplicate(env) for _ in range(4)]
    expected = play(env, 17, seed=1)
    for other in copies:
        np.testing.assert_equal(play(other, 17, seed=1), expected)


def test_misuse_is_explained():
    with pytest.raises(SpecError, match="did you mean 'agents'"):
        parallel_env(agent=2)
    env = parallel_env(agents=2)
    with pytest.raises(InputError, match="call `reset`"):
        env.step({})
    with pytest.raises(InputError, match="call `reset`"):
        env.state()
    with pytest.raises(InputError, match="does not render"):
        env.render()
    env.reset()
    with pytest.raises(InputError, match="no action for 'agent_1'"):
        env.step({"agent_0": (0, 0)})
    for action in ((0, np.nan), (0,), "north"):
        with pytest.raises(InputError, match="two numbers"):
            env.step({"agent_0": (0, 0), "agent_1": action})
