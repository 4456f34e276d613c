"""A parameter changes the dynamics or is refused."""

import threading

import gymnasium
import pytest

from elude.core.errors import SpecError
from elude.gym import changed
from tests.gym.outside import Plain, fitness_of, problem_of


def phases(*regimes):
    return [{"iterations": 1, "parameters": parameters} for parameters in regimes]


@pytest.mark.parametrize(
    ("env", "name", "value", "message"),
    [
        ("Acrobot-v1", "LINK_LENGTH_2", 5, "no effect"),
        ("CartPole-v1", "screen_width", 5, "no effect"),
        ("Hopper-v5", "height", 2, "no effect"),
        ("Hopper-v5", "height", 2000, "no effect"),
        ("FrozenLake-v1", "nrow", 8, "no effect"),
        ("LunarLander-v3", "wind_power", 20, "no effect on LunarLander-v3 unless enable_wind is true"),
        ("Blackjack-v1", "natural", True, "unless sab is false"),
        ("Taxi-v4", "rainy_probability", 0.5, "unless is_rainy is true"),
        ("CartPole-v1", "total_mass", 5, "follows from other parameters"),
    ],
)
def test_what_changes_nothing_is_refused(env, name, value, message):
    with pytest.raises(SpecError, match=rf"phase 2, parameters\.{name}: .*{message}"):
        problem_of(env=env, phases=phases({}, {name: value}))


@pytest.mark.parametrize(
    ("env", "parameters"),
    [
        ("CartPole-v1", {"x_threshold": 100}),
        ("Pendulum-v1", {"max_speed": 1000}),
        ("MountainCar-v0", {"goal_velocity": 0.01, "goal_position": 0.55}),
        ("Acrobot-v1", {"MAX_VEL_2": 50, "LINK_LENGTH_2": 1}),
        ("LunarLander-v3", {"enable_wind": True, "wind_power": 20}),
        ("LunarLander-v3", {"enable_wind": False, "wind_power": 15}),
        ("Blackjack-v1", {"natural": True, "sab": False}),
        ("Taxi-v4", {"fickle_passenger": True, "fickle_probability": 0.31}),
        ("FrozenLake-v1", {"success_rate": 0.3334}),
        ("Hopper-v5", {"terminate_when_unhealthy": False, "exclude_current_positions_from_observation": False}),
    ],
)
def test_what_matters_in_some_states_or_is_usual_is_accepted(env, parameters):
    assert problem_of(env=env, parameters=parameters).settings.parameters == parameters


def test_a_value_must_matter_in_one_of_the_phases_that_have_it():
    problem_of(env="LunarLander-v3", parameters={"wind_power": 20}, phases=phases({}, {"enable_wind": True}))
    with pytest.raises(SpecError, match=r"phase 2, parameters\.wind_power"):
        problem_of(env="LunarLander-v3", phases=phases({"enable_wind": True, "wind_power": 5}, {"wind_power": 20}))


def bonus_of(env):
    return env.bonus


class Judge:
    def __init__(self, env, strictness):
        self.env, self.lock, self.strictness = env, threading.Lock(), strictness

    def fine(self):
        return self.env.penalty * self.strictness


class Quest(Plain):
    """Nearly all of it happens at a goal that no short episode reaches."""

    def __init__(self, strictness=1.0, ignored=1.0, gusty=False, lavish=False):
        self.bonus, self.penalty, self.size, self.gust, self.tip, self.pixels = 1.0, 1.0, 1.0, 1.0, 1.0, 64
        self.area, self.ignored, self.judge = self.size**2, ignored, Judge(self, strictness)
        self.gusty, self.lavish, self.render_mode, self.steps = gusty, lavish, None, 0

    def reward(self, action):
        self.steps += 1
        if self.render_mode:
            self.render()
        arrived = self.steps > 10**6
        tip = self.tip if self.lavish or arrived else 0
        return tip + self.wind() + (self.__prize() if arrived else 0)

    def __prize(self):
        return bonus_of(self) - self.judge.fine() + self.area

    def wind(self):
        if not self.gusty:
            return 0
        return self.gust

    def render(self):
        return [0] * self.pixels


@pytest.mark.parametrize("name", ["bonus", "penalty", "strictness", "size", "tip"])
def test_what_only_a_distant_goal_reads_is_accepted(register, name):
    assert problem_of(env=register(Quest), parameters={name: 3}).settings.parameters == {name: 3}


@pytest.mark.parametrize("name", ["ignored", "pixels", "gust"])
def test_an_outside_environments_idle_parameters_are_refused(register, name):
    with pytest.raises(SpecError, match=f"{name}: this has no effect"):
        problem_of(env=register(Quest), parameters={name: 3})


def test_a_name_that_the_code_works_out_is_accepted(register):
    class Reflective(Plain):
        prize_7 = 1.0

        def reward(self, action):
            return getattr(self, f"prize_{action}") if action > 5 else 0

    assert problem_of(env=register(Reflective), parameters={"prize_7": 3}).settings.parameters


class Scales(Plain):
    gravity, tare = 10.0, 0.0

    def __init__(self):
        self.mass = 1.0
        self.weight = self.mass * self.gravity

    def reset(self, *, seed=None, options=None):
        self.tare = 0.0
        self.offset = self.tare
        return super().reset(seed=seed)

    def reward(self, action):
        return self.weight + self.offset


@pytest.mark.parametrize("creator", [Scales, lambda: gymnasium.Wrapper(Scales())], ids=["class", "factory"])
def test_what_is_derived_from_an_attribute_follows_it(register, creator):
    problem = problem_of(env=register(creator), steps=1, phases=phases({"mass": 3}, {"gravity": 2}, {"tare": 1}, {}))
    assert [fitness_of(problem, iteration)[0] for iteration in (1, 2, 3, 4)] == [30, 2, 11, 10]
    assert Scales().weight == 10
    assert "__getattribute__" not in vars(Scales)


def test_further_cells_of_a_sweep_make_no_environment(monkeypatch):
    problem_of(env="Hopper-v5", parameters={"ctrl_cost_weight": 0.5})
    made = []
    monkeypatch.setattr(changed.Changed, "_make", lambda self: made.append(self))
    problem_of(env="Hopper-v5", parameters={"ctrl_cost_weight": 0.7})
    assert not made


@pytest.mark.parametrize(
    ("switches", "expected"), [([False], (0, 20)), ([True], (-1, 0)), ([True, True], (-1, 0)), ([False, True], None)]
)
def test_cartpoles_range_is_that_of_its_reward(switches, expected):
    regimes = ({"sutton_barto_reward": on} for on in switches)
    assert problem_of(steps=20, phases=phases(*regimes)).fitness_range == expected


def test_another_environment_under_cartpoles_id_has_no_known_range(monkeypatch):
    usual = gymnasium.registry["CartPole-v1"]
    recipe = gymnasium.envs.registration.EnvSpec(usual.id, usual.entry_point, kwargs={"sutton_barto_reward": True})
    monkeypatch.setitem(gymnasium.registry, usual.id, recipe)
    assert problem_of().fitness_range is None


def test_an_extension_may_not_change_the_range_that_the_learner_was_told():
    later = phases({"sutton_barto_reward": True})
    with pytest.raises(SpecError, match="range of returns"):
        problem_of().extended(0, later)
    assert problem_of(fitness_range=[-1, 500]).extended(0, later)["phases"][1:] == later
