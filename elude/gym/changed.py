"""An environment under one phase's parameters, whose episodes depend on their seed alone."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from numbers import Integral
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from elude.core.errors import InputError
from elude.gym.environments import Facts, Parameters, global_generators_borrowed, seed_global_generators
from elude.gym.spaces import output_count

Env = gymnasium.Env[Any, Any]

_pinning = threading.RLock()


class Changed:
    """The constructor is passed the parameters that it takes, and the others are attributes from before it runs.

    So it works out what follows from either. Unless the environment is Gymnasium's own, use it through `opened`.
    """

    def __init__(self, facts: Facts, parameters: Parameters) -> None:
        self.facts = facts
        self._used = False
        typed: dict[str, Any] = {
            name: int(value) if is_whole(facts.parameters[name]) and value == int(value) else value
            for name, value in parameters.items()
        }
        self._arguments = {name: value for name, value in typed.items() if name in facts.arguments}
        self._attributes = {name: value for name, value in typed.items() if name not in facts.arguments}
        self._make()
        if self._attributes and not isinstance(self.env.unwrapped, facts.core):
            raise InputError("its class differs from one time to the next, so only its arguments can be changed")

    @property
    def fits(self) -> bool:
        sizes = spaces.flatdim(self.env.observation_space), output_count(self.env.action_space)
        return sizes == (self.facts.inputs, self.facts.outputs)

    @property
    def layers(self) -> list[Env]:
        """The wrappers from the outside in, and then the environment itself."""
        layers = [self.env]
        while isinstance(layers[-1], gymnasium.Wrapper):
            layers.append(layers[-1].env)
        return layers

    def reset(self, seed: int) -> Any:
        """Begins an episode and returns its first observation. `env` may be another object afterwards."""
        if self._used and not self.facts.reusable:
            self.close()
            self._make()
        self._used = True
        if not self.facts.own:
            self._seed_what_reset_may_miss(seed)
        with self._pinned():  # Some environments put their usual values back.
            return self.env.reset(seed=seed)[0]

    def close(self) -> None:
        self.env.close()

    def _make(self) -> None:
        if not self.facts.own:
            seed_global_generators(0)
        with self._pinned():
            # Episodes are always reset first and cut by the caller, so those two wrappers would only cost time.
            env = gymnasium.make(self.facts.recipe, max_episode_steps=-1, disable_env_checker=True, **self._arguments)
            self.env: Env = env.env if isinstance(env, gymnasium.wrappers.OrderEnforcing) else env
        self._used = False

    def _seed_what_reset_may_miss(self, seed: int) -> None:
        seed_global_generators(seed)
        self.env.unwrapped.np_random = np.random.default_rng(seed)
        held = (item for env in self.layers for item in (env.action_space, env.observation_space, *vars(env).values()))
        distinct = {id(item): item for item in held if isinstance(item, spaces.Space)}
        for number, space in enumerate(distinct.values(), 1):
            space.seed(seed + (number << 32))  # Equal seeds would give them the environment's own stream.

    @contextmanager
    def _pinned(self) -> Iterator[None]:
        """Meanwhile, this thread reads the attributes' changed values, whatever it assigns. They hold afterwards."""
        if not self._attributes:
            yield
            return
        core: Any = self.facts.core
        thread, values = threading.get_ident(), self._attributes

        def read(env: Env, name: str) -> Any:
            return values[name] if name in values and threading.get_ident() == thread else usual(env, name)

        # The class itself is patched, because a registered factory function would not use a subclass.
        with _pinning:
            usual, inherited = core.__getattribute__, "__getattribute__" not in vars(core)
            core.__getattribute__ = read
            try:
                yield
            finally:
                if inherited:
                    del core.__getattribute__
                else:
                    core.__getattribute__ = usual
        vars(self.env.unwrapped).update(values)


@contextmanager
def opened(facts: Facts, parameters: Parameters) -> Iterator[Changed]:
    with (
        nullcontext() if facts.own else global_generators_borrowed(),
        closing(Changed(facts, parameters)) as changed,
    ):
        yield changed


def is_whole(usual: object) -> bool:
    return isinstance(usual, Integral) and not isinstance(usual, bool)
