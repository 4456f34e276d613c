"""Trying an environment out: whether a parameter matters to it, and whether it repeats."""

import hashlib
import io
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

import cloudpickle
import numpy as np
from gymnasium import Env

from elude.gym.changed import is_whole, opened
from elude.gym.environments import Facts, Parameters
from elude.gym.reads import LIBRARIES, attributes_read
from elude.gym.spaces import decoder, encoder, output_count

Frozen = frozenset[tuple[str, float]]

EPISODES, STEPS = 3, 100


def objection(facts: Facts, parameters: Parameters, name: str) -> str | None:
    """Why `name` should not have its value among these parameters."""
    if parameters[name] == facts.parameters[name]:
        return None
    if name not in facts.arguments and _is_derived(facts, name):
        return "this follows from other parameters, so change those"
    # The cells of a sweep share the first test. Values that raise an error are reported when the run starts.
    typical = _typical(facts, parameters)
    if _matters(facts, typical, name, STEPS) or _matters(facts, _frozen(parameters), name, 0) is not False:
        return None
    for switch, usual in facts.parameters.items():
        if isinstance(usual, bool) and switch != name:
            flipped = not parameters.get(switch, usual)
            if _matters(facts, _frozen(dict(typical) | {switch: flipped}), name, 0):
                return f"this has no effect on {facts.id} unless {switch} is {str(flipped).lower()}"
    return f"this has no effect on the observations, rewards or episodes of {facts.id}"


def usable(facts: Facts) -> list[str]:
    """The parameters to suggest, without trying each."""
    with opened(facts, {}) as changed:
        return sorted(facts.arguments | (facts.parameters.keys() & attributes_read(changed.layers)))


def repeats(facts: Facts, regimes: Sequence[Parameters], steps: int) -> bool:
    """Whether the same seeds give the same episodes. Of regimes that differ only in numbers' sizes, one is tried."""
    examples = {_typical(facts, regime): _frozen(regime) for regime in reversed(regimes)}
    steps = 0 if facts.classic else min(steps, 5 if facts.own else 1000)  # An extreme Acrobot's step may never end.
    return all(_repeats(facts, example, steps) for example in examples.values())


@lru_cache(256)
def _repeats(facts: Facts, parameters: Frozen, steps: int) -> bool:
    return _trace(facts, dict(parameters), steps) == _trace(facts, dict(parameters), steps)


def _frozen(parameters: Parameters) -> Frozen:
    return frozenset(parameters.items())


def _typical(facts: Facts, parameters: Parameters) -> Frozen:
    """The same switches, zeros and usual values, with every other number close to its usual one."""
    return frozenset(
        (name, value if isinstance(value, bool) or value in (0, facts.parameters[name]) else _nudged(facts, name))
        for name, value in parameters.items()
    )


def _nudged(facts: Facts, name: str) -> float:
    """By a fraction of its own, so that ratios change too."""
    usual, fraction = facts.parameters[name], 0.01 / (1 + list(facts.parameters).index(name))
    return usual + 1 if is_whole(usual) else usual * (1 - fraction) or fraction


@lru_cache(1024)
def _is_derived(facts: Facts, name: str) -> bool:
    """Whether the constructor works this attribute out from other attributes."""
    others = {other: _nudged(facts, other) for other in facts.parameters.keys() - facts.arguments - {name}}
    with suppress(Exception), opened(facts, {}) as usual, opened(facts, {}) as twin, opened(facts, others) as nudged:
        before, again, after = (getattr(each.env.unwrapped, name) for each in (usual, twin, nudged))
        return bool(before == again != after)
    return False


@lru_cache(4096)
def _matters(facts: Facts, frozen: Frozen, name: str, steps: int) -> bool | None:
    """Whether it changes something that episodes can read or, failing that, the episodes. None if they cannot run."""
    given = dict(frozen)
    without = {other: value for other, value in given.items() if other != name}
    with suppress(Exception), opened(facts, given) as changed, opened(facts, without) as usual:
        read = attributes_read(changed.layers) | {"action_space"}
        for ours, theirs in zip(map(vars, changed.layers), map(vars, usual.layers), strict=True):
            for key in read & (ours.keys() | theirs.keys()):
                # An engine's objects also hold what only drawing needs, such as the size of a MuJoCo model's pictures.
                telling = name in facts.arguments or not _is_native(ours.get(key))
                if telling and _pickled(ours.get(key)) != _pickled(theirs.get(key)):
                    return True
        return _trace(facts, given, steps) != _trace(facts, without, steps)
    return None


def _is_native(value: object) -> bool:
    package = type(value).__module__.partition(".")[0]
    return not (hasattr(value, "__dict__") or hasattr(value, "__slots__") or package in LIBRARIES)


def _pickled(value: object) -> bytes:
    """Without what cannot be pickled, such as a lock, or the environment that a helper may refer back to."""
    pickler = _Pickler(file := io.BytesIO())
    with suppress(Exception):
        pickler.dump(value)
    return file.getvalue()


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: object) -> Any:
        with suppress(Exception):
            if not isinstance(value, Env) and (callable(value) or value.__reduce_ex__(5)):
                return super().reducer_override(value)
        return str, ()


def _trace(facts: Facts, parameters: Parameters, steps: int) -> bytes:
    """A hash of a few episodes of random actions, up to the error that such actions may cause."""
    trace, rng = hashlib.sha256(), np.random.default_rng(0)
    with suppress(Exception), opened(facts, parameters) as changed:
        encode, decode = encoder(changed.env.observation_space), decoder(changed.env.action_space)
        outputs = output_count(changed.env.action_space)
        outcome: list[Any]
        for seed in range(EPISODES):
            trace.update(encode(changed.reset(seed)).tobytes())
            for _ in range(steps):
                observation, *outcome, _ = changed.env.step(decode(rng.standard_normal(outputs)))
                trace.update(np.hstack([encode(observation), *map(np.ravel, outcome)], dtype=np.float64).tobytes())
                if any(outcome[1:]):
                    break
    return trace.digest()
