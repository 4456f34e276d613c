"""Every standard space, as observations and as actions, and rewards in every form."""

import numpy as np
import pytest
from gymnasium.spaces import (
    Box,
    Dict,
    Discrete,
    MultiBinary,
    MultiDiscrete,
    OneOf,
    Sequence,
    Space,
    Text,
    Tuple,
    flatdim,
)

from elude.core.errors import InputError, SpecError
from elude.gym.spaces import decoder, encoder, output_count
from tests.gym.outside import Plain, fitness_of, problem_of, run

FLOATS = [np.float16, np.float32, np.float64, np.longdouble]
INTEGERS = [np.int8, np.uint8, np.int16, np.int32, np.uint32, np.int64, np.uint64]
MIXED = Dict(a=Discrete(3, start=-5), b=Tuple([Box(0, 1, (2, 2), np.float16), MultiBinary(2)]), c=Tuple([]))
SPACES = [
    *(Box(1, high, shape, dtype) for dtype in FLOATS + INTEGERS for high in (7, 99) for shape in [(), (2, 1)]),
    *(Box(low, high, (2,), dtype) for dtype in FLOATS for low, high in [(-np.inf, np.inf), (9, np.inf), (-np.inf, -9)]),
    *(Box(np.finfo(dtype).min, np.finfo(dtype).max, (2,), dtype) for dtype in FLOATS[:3]),
    *(Box(np.iinfo(dtype).min, np.iinfo(dtype).max, (2,), dtype) for dtype in INTEGERS),
    Box(-np.inf, np.inf, (2,), np.int64),
    Box(2**62 + 1, 2**62 + 3, (2,), np.int64),
    Box(1e300, 1.7e308, (2,), np.float64),
    Box(-1e30, 1e30, (2,)),
    Box(2, 2, (1,)),
    Box(0, 1, (3,), np.bool_),
    Discrete(3, start=-7),
    Discrete(100, start=-100, dtype=np.int8),
    MultiDiscrete([[2, 3], [4, 1]], start=[[-1, 5], [0, 9]]),
    MultiDiscrete([200, 200], np.uint8),
    MultiBinary([2, 3]),
    MIXED,
    Tuple([MIXED, MultiDiscrete([2, 2])]),
]


def echo(observations, actions):
    """Rewards actions that lie in their space."""

    class Echo(Plain):
        observation_space, action_space = observations, actions

        def reset(self, *, seed=None, options=None):
            return observations.sample(), {}

        def step(self, action):
            return observations.sample(), action in actions, False, False, {}

    return Echo


@pytest.mark.parametrize("space", SPACES, ids=lambda space: str(space)[:60])
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_any_outputs_give_an_action_in_the_space_which_can_be_observed(space):
    rng, size = np.random.default_rng(0), output_count(space)
    for scale in (0, 0.1, 1, 30, 1e6, 1e300):
        for _ in range(5):
            action = decoder(space)(scale * rng.standard_normal(size))
            assert action in space
            assert (inputs := encoder(space)(action)).shape == (flatdim(space),)
            assert np.isfinite(inputs).all()


@pytest.mark.parametrize("space", [Box(0, 1, (2,), np.float16), MultiDiscrete([2, 3]), MIXED, Text(3)], ids=str)
def test_spaces_work_in_a_run(register, space):
    actions = MIXED if isinstance(space, Text) else space
    assert fitness_of(problem_of(env=register(echo(space, actions)))).tolist() == [5] * 3


def test_choices_are_one_hot_inputs_and_the_largest_of_their_outputs():
    space = Tuple([Discrete(2, start=4), MultiDiscrete([2, 3], start=[1, -1]), MultiBinary(2)])
    first, second, third = action = decoder(space)(np.array([0, 1, 5, 4, 0, 1, 2, -1, 0.1]))
    assert (first, second.tolist(), third.tolist()) == (5, [1, 1], [0, 1])
    assert encoder(space)(action).tolist() == [0, 1, 1, 0, 0, 0, 1, 0, 1]


@pytest.mark.parametrize(("low", "high"), [(-10, 10), (0, 255), (2**62 + 1, 2**62 + 30)])
def test_whole_numbers_share_the_outputs_equally(low, high):
    count = high - low + 1
    outputs = np.arctanh(np.linspace(-1, 1, 20 * count + 1)[1::2])
    actions = decoder(Box(low, high, outputs.shape, np.int64))(outputs)
    assert actions.tolist() == [low + index // 10 for index in range(10 * count)]


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64, np.int32, np.int64])
def test_a_types_own_limits_are_no_bounds(dtype):
    limits = np.finfo(dtype) if np.dtype(dtype).kind == "f" else np.iinfo(dtype)
    assert decoder(Box(limits.min, limits.max, (2,), dtype))(np.array([-3.0, 2.0])).tolist() == [-3, 2]
    assert decoder(Box(100, limits.max, (2,), dtype))(np.array([-3.0, 2.0])).tolist() == [100, 102]


@pytest.mark.parametrize(("low", "dtype"), [(-1, np.int64), (0, np.bool_)])
def test_whole_actions_are_learned(register, low, dtype):
    class Counting(Plain):
        action_space = Box(low, 1, (1,), dtype)

        def reward(self, action):
            return action

    assert run(register(Counting), 10, steps=1).summary["final"] == 1


@pytest.mark.parametrize("form", [np.array, np.uint8, lambda state: np.array([state])])
def test_a_discrete_observation_may_be_an_array(register, form):
    def showing(form):
        class Counter(Plain):
            observation_space = Discrete(3, start=1)

            def reset(self, *, seed=None, options=None):
                return form(1), {}

            def step(self, action):
                return form(2 + action), action, False, False, {}

        return fitness_of(problem_of(env=register(Counter), hidden=[])).tolist()

    assert showing(form) == showing(int)


def rewarding(reward):
    return type("Rewarding", (Plain,), {"reward": lambda self, action: reward})


@pytest.mark.parametrize("reward", [1, True, np.True_, np.float16(1), np.uint8(1), np.array(1.0), np.ones((1, 1)), [1]])
@pytest.mark.filterwarnings("error::DeprecationWarning")
def test_rewards_add_up_as_doubles_in_any_form(register, reward):
    assert fitness_of(problem_of(env=register(rewarding(reward)), steps=2100)).tolist() == [2100] * 3


@pytest.mark.parametrize("reward", [np.ones(2), None])
def test_a_reward_must_be_one_number(register, reward):
    with pytest.raises(InputError, match="a reward must be one number"):
        fitness_of(problem_of(env=register(rewarding(reward))))


@pytest.mark.parametrize(
    ("observations", "actions"),
    [
        (Sequence(Discrete(2)), Discrete(2)),
        (Dict(a=Tuple([Sequence(Discrete(2))])), Discrete(2)),
        (Space(), Discrete(2)),
        (Discrete(2), Tuple([Text(3)])),
        (Discrete(2), OneOf([Discrete(2), Box(0, 1, (2,))])),
    ],
)
def test_what_has_no_fixed_size_is_refused(register, observations, actions):
    with pytest.raises(SpecError, match=r"a network cannot play 'Outside-v0': its .* no fixed size"):
        problem_of(env=register(echo(observations, actions)))
