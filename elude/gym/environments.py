"""Registered Gymnasium environments, made with changed parameters."""

import inspect
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache
from numbers import Integral, Real
from typing import Any

import gymnasium
from gymnasium import spaces
from gymnasium.envs import classic_control
from gymnasium.envs.registration import load_env_creator

from elude.errors import InputError, SpecError
from elude.maze import environment as _maze  # noqa: F401 (it registers itself)
from elude.plugins.blame import explain

Env = gymnasium.Env[Any, Any]

STEPS_IF_UNLIMITED = 1000
DERIVED: dict[type, dict[str, Callable[[Any], object]]] = {
    classic_control.CartPoleEnv: {
        "total_mass": lambda env: env.masspole + env.masscart,
        "polemass_length": lambda env: env.masspole * env.length,
    },
    classic_control.PendulumEnv: {"action_space": lambda env: spaces.Box(-env.max_torque, env.max_torque, (1,))},
    classic_control.Continuous_MountainCarEnv: {
        "action_space": lambda env: spaces.Box(env.min_action, env.max_action, (1,))
    },
}
"""What Gymnasium's own environments work out once from their parameters, and so has to follow a change."""


@dataclass(frozen=True)
class Facts:
    id: str
    inputs: int
    outputs: int
    steps: int
    parameters: Mapping[str, float]
    """The numbers and switches that a phase can change, with their usual values."""
    arguments: frozenset[str]
    """Those that the constructor takes."""
    derived: frozenset[str]
    classic: bool
    """Whether it is one of Gymnasium's classic control environments, with no argument or wrapper added."""


def facts_of(name: str, parameters: Mapping[str, float]) -> Facts:
    """Raises `SpecError` for an environment that is not registered or that a policy cannot play."""
    ids = {registered.lower(): registered for registered in gymnasium.registry}
    found = name if name in gymnasium.registry else ids.get(name.lower())
    if found is None:
        nearest = get_close_matches(name.lower(), ids, n=1)
        fix = f"did you mean '{ids[nearest[0]]}'?" if nearest else "a plug-in file can register it"
        raise SpecError.at("env", f"no Gymnasium environment '{name}' is registered here; {fix}")
    usual = _examined(found, ())
    # A switch, such as LunarLander's `continuous`, may change the spaces.
    switches = {key: value for key, value in parameters.items() if isinstance(value, bool) and key in usual.arguments}
    return _examined(found, tuple(switches.items()))


@lru_cache(64)
def _examined(name: str, switches: tuple[tuple[str, Any], ...]) -> Facts:
    recipe = gymnasium.registry[name]
    try:
        env = gymnasium.make(recipe, disable_env_checker=True, **dict(switches))
    except Exception as error:
        raise SpecError.at("env", f"'{name}' cannot be made here: {explain(error)}") from error
    with closing(env):
        if not env.observation_space.is_np_flattenable:
            raise SpecError.at("env", f"the observations of '{name}' have no fixed size, which a network needs")
        if not isinstance(env.action_space, spaces.Discrete | spaces.Box):
            raise SpecError.at("env", f"actions must be Discrete or Box, but '{name}' has {env.action_space}")
        creator: Any = (
            load_env_creator(recipe.entry_point) if isinstance(recipe.entry_point, str) else recipe.entry_point
        )
        defaults = {key: value.default for key, value in inspect.signature(creator).parameters.items()}
        arguments = _numbers(defaults | recipe.kwargs)
        derived = _derived(env)
        members = inspect.getmembers_static(env.unwrapped)
        attributes = _numbers({key: value for key, value in members if not isinstance(value, bool)})
        return Facts(
            name,
            spaces.flatdim(env.observation_space),
            spaces.flatdim(env.action_space),
            recipe.max_episode_steps or STEPS_IF_UNLIMITED,
            {key: value for key, value in (attributes | arguments).items() if key not in derived},
            frozenset(arguments),
            frozenset(derived),
            str(recipe.entry_point).startswith(classic_control.__name__)
            and not (recipe.kwargs or recipe.additional_wrappers),
        )


def _numbers(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if isinstance(value, Real) and not name.startswith("_")}


def _is_whole(usual: object) -> bool:
    return isinstance(usual, Integral) and not isinstance(usual, bool)


def _derived(env: Env) -> dict[str, Callable[[Any], object]]:
    return next((rules for kind, rules in DERIVED.items() if isinstance(env.unwrapped, kind)), {})


class Changed:
    """An environment under one phase's parameters.

    The constructor gets those that it takes, so it works out what follows from them. The others become attributes.
    """

    def __init__(self, facts: Facts, parameters: Mapping[str, float]) -> None:
        self.id = facts.id
        typed: dict[str, Any] = {
            name: int(value) if _is_whole(facts.parameters[name]) and value == int(value) else value
            for name, value in parameters.items()
        }
        arguments = {name: value for name, value in typed.items() if name in facts.arguments}
        self._attributes = {name: value for name, value in typed.items() if name not in arguments}
        # Episodes are always reset first and cut by the caller, so those two wrappers would only cost time.
        env = gymnasium.make(gymnasium.registry[facts.id], max_episode_steps=-1, disable_env_checker=True, **arguments)
        self.env: Env = env.env if isinstance(env, gymnasium.wrappers.OrderEnforcing) else env
        self._apply()
        if (spaces.flatdim(env.observation_space), spaces.flatdim(env.action_space)) != (facts.inputs, facts.outputs):
            raise InputError("that changes the size of its observations or actions, so the policy would not fit")

    def reset(self, seed: int) -> Any:
        observation, _ = self.env.reset(seed=seed)
        self._apply()  # Some environments put their usual values back.
        return observation

    def close(self) -> None:
        self.env.close()

    def _apply(self) -> None:
        if self._attributes:
            core = self.env.unwrapped
            for name, value in self._attributes.items():
                setattr(core, name, value)
            for name, rule in _derived(core).items():
                setattr(core, name, rule(core))
