"""What is known of a registered Gymnasium environment."""

import inspect
import random
import threading
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache
from importlib.metadata import entry_points
from numbers import Real
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec, load_env_creator

from elude.core.blame import explain
from elude.core.errors import SpecError
from elude.gym.spaces import decoder, encoder, output_count

Parameters = Mapping[str, float]

STEPS_IF_UNLIMITED = 1000
RESET_COMPLETELY = "classic_control.", "toy_text.", "mujoco.", "box2d.lunar_lander"
"""Modules of Gymnasium's. Its BipedalWalker and CarRacing keep their physics world."""

_global_generators = threading.RLock()


@dataclass(frozen=True, eq=False)
class Facts:
    id: str
    recipe: EnvSpec
    core: type
    """The class of the environment inside its wrappers."""
    inputs: int
    outputs: int
    steps: int
    parameters: Parameters
    """The numbers and switches that can be set, with their usual values."""
    arguments: frozenset[str]
    """Those that the constructor takes."""
    own: bool
    """Whether it is one of Gymnasium's, with no wrapper added. Those draw only from `reset`'s seed."""
    reusable: bool
    """Whether `reset` leaves no trace of earlier episodes."""
    classic: bool
    """Whether it is one of Gymnasium's classic control environments, with no argument added either."""

    @property
    def code(self) -> object:
        """All that makes the environment."""
        parts: list[Any] = [self.recipe, *self.recipe.additional_wrappers]
        return self.core, self.recipe.max_episode_steps, [(_creator(part), part.kwargs) for part in parts]


def _creator(recipe: Any) -> Any:
    return load_env_creator(recipe.entry_point) if isinstance(recipe.entry_point, str) else recipe.entry_point


@contextmanager
def global_generators_borrowed() -> Iterator[None]:
    """Lets one thread at a time seed `random` and `np.random`, and puts back what they held."""
    with _global_generators:
        python, numpy = random.getstate(), np.random.get_state(legacy=False)
        try:
            yield
        finally:
            random.setstate(python)
            np.random.set_state(numpy)


def seed_global_generators(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)


def facts_of(name: str, parameters: Parameters) -> Facts:
    """Raises `SpecError` for an environment that is not registered or that a policy cannot play."""
    found = name if name in gymnasium.registry else _looked_up(name)
    registration = id(gymnasium.registry[found])  # A notebook may register the same id again.
    usual = _examined(found, registration, ())
    # A switch, such as LunarLander's `continuous`, may change the spaces.
    switches = {key: value for key, value in parameters.items() if isinstance(value, bool) and key in usual.arguments}
    return _examined(found, registration, tuple(switches.items()))


@lru_cache(64)
def _looked_up(name: str) -> str:
    """The id in its registered spelling. A package names the module that registers an id in an entry point."""
    declared = entry_points(group="elude.environments")
    ids = {known.lower(): known for known in (*declared.names, *gymnasium.registry)}
    found = ids.get(name.lower(), name)
    if found not in gymnasium.registry and found in declared.names:
        try:
            with global_generators_borrowed():
                declared[found].load()
        except Exception as error:
            raise SpecError.at("env", f"'{found}' failed to load: {explain(error)}") from error
    if found not in gymnasium.registry:
        nearest = get_close_matches(name.lower(), ids.keys() - {found.lower()}, n=1)
        fix = f"did you mean '{ids[nearest[0]]}'?" if nearest else "a plug-in file can register it"
        raise SpecError.at("env", f"no Gymnasium environment '{name}' is registered here; {fix}")
    return found


@lru_cache(64)
@global_generators_borrowed()
def _examined(name: str, registration: int, switches: tuple[tuple[str, Any], ...]) -> Facts:
    recipe = gymnasium.registry[name]
    seed_global_generators(0)
    try:
        env = gymnasium.make(recipe, disable_env_checker=True, **dict(switches))
    except Exception as error:
        raise SpecError.at("env", f"'{name}' cannot be made here: {explain(error)}") from error
    with closing(env):
        try:
            encoder(env.observation_space), decoder(env.action_space)
        except NotImplementedError as error:
            raise SpecError.at("env", f"a network cannot play '{name}': {error}") from None
        creator = _creator(recipe)
        defaults = {key: value.default for key, value in inspect.signature(creator).parameters.items()}
        arguments = _numbers(defaults | recipe.kwargs)
        members = inspect.getmembers_static(env.unwrapped)
        attributes = _numbers({key: value for key, value in members if not isinstance(value, bool)})
        outside, _, module = getattr(creator, "__module__", "?").partition("gymnasium.envs.")
        bare = not recipe.additional_wrappers
        own = bare and not outside
        return Facts(
            name,
            recipe,
            type(env.unwrapped),
            spaces.flatdim(env.observation_space),
            output_count(env.action_space),
            recipe.max_episode_steps or STEPS_IF_UNLIMITED,
            attributes | arguments,
            frozenset(arguments),
            own,
            reusable=(own and module.startswith(RESET_COMPLETELY))
            or (bare and env.metadata.get("resets_completely", False)),
            classic=own and module.startswith("classic_control.") and not recipe.kwargs,
        )


def _numbers(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if isinstance(value, Real) and not name.startswith("_")}
