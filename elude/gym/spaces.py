"""Observations as a network's inputs, and its outputs as actions."""

import math
from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from elude.core.contracts import Floats
from elude.kernels.compiling import Compiler, stage

Space = spaces.Space[Any]

MISFIT = "the environment gave an observation that does not fit its observation space"
FEW_VALUES = 16
"""Up to so many whole numbers are a choice. Rounded, a new policy's small outputs would all give the same one."""

compiled = Compiler(Path(__file__))


def encoder(space: Space) -> Callable[[Any], Floats]:
    """Numbers stay as they are and choices become one-hot. Raises `NotImplementedError` if there is no fixed size."""
    match space:
        case spaces.Box() | spaces.MultiBinary():
            return lambda observation: np.asarray(observation, np.float64).ravel()
        case spaces.Discrete():
            start, size = int(space.start), int(space.n)
            return lambda observation: _one_hot(np.asarray(observation).item() - start, size)
        case spaces.Tuple() | spaces.Dict():
            parts = [(key, encoder(part)) for key, part in _parts(space).items()]
            return lambda observation: np.concatenate([[], *(encode(observation[key]) for key, encode in parts)])
        case spaces.MultiDiscrete():
            return lambda observation: np.asarray(spaces.flatten(space, np.asarray(observation, np.int64)), np.float64)
    with suppress(NotImplementedError, ValueError):
        spaces.flatdim(space)
        return lambda observation: np.asarray(spaces.flatten(space, observation), np.float64)
    raise NotImplementedError(f"its observations include {space}, which has no fixed size")


def decoder(space: Space) -> Callable[[Floats], Any]:
    """The largest output makes a choice, and numbers are brought within their bounds."""
    match space:
        case spaces.Box() if choices := _as_choices(space):
            choose = decoder(choices)
            return lambda outputs: (choose(outputs).astype(space.dtype) + space.low.ravel()).reshape(space.shape)
        case spaces.Box():
            return _box_decoder(space)
        case spaces.MultiBinary():
            return lambda outputs: (outputs > 0).astype(np.int8).reshape(space.shape)
        case spaces.Discrete():
            start = int(space.start)
            return lambda outputs: start + int(outputs.argmax())
        case spaces.MultiDiscrete():
            cuts = _cuts(space.nvec.ravel().tolist())
            return lambda outputs: np.asarray(
                space.start + np.array([outputs[cut].argmax() for cut in cuts], space.dtype).reshape(space.shape)
            )
        case spaces.Tuple() | spaces.Dict():
            parts = _parts(space)
            decoders = list(zip(map(decoder, parts.values()), _cuts(map(output_count, parts.values())), strict=True))

            def each(outputs: Floats) -> tuple[Any, ...]:
                return tuple(decode(outputs[cut]) for decode, cut in decoders)

            return each if isinstance(space, spaces.Tuple) else lambda out: dict(zip(parts, each(out), strict=True))
    raise NotImplementedError(f"its actions include {space}, which has no fixed size")


def output_count(space: Space) -> int:
    if isinstance(space, spaces.Tuple | spaces.Dict):
        return sum(map(output_count, _parts(space).values()))
    return spaces.flatdim((isinstance(space, spaces.Box) and _as_choices(space)) or space)


def _as_choices(space: spaces.Box) -> spaces.MultiDiscrete | None:
    if space.low.dtype.kind == "f":
        return None
    counts = space.high.ravel().astype(object) - space.low.ravel().astype(object) + 1
    return spaces.MultiDiscrete(counts.tolist()) if (counts <= FEW_VALUES).all() else None


def _parts(space: Any) -> dict[Any, Space]:
    return dict(enumerate(space.spaces) if isinstance(space, spaces.Tuple) else space.spaces.items())


def _cuts(sizes: Any) -> list[slice]:
    return [slice(*ends) for ends in pairwise(np.cumsum([0, *sizes]).tolist())]


def _one_hot(index: float, size: int) -> Floats:
    if not 0 <= index < size:
        raise ValueError(MISFIT)
    inputs = np.zeros(size)
    inputs[int(index)] = 1
    return inputs


def _box_decoder(space: spaces.Box) -> Callable[[Floats], Any]:
    dtype: Any = space.dtype
    whole, (low, high) = dtype.kind != "f", limits(space)
    if not whole:
        largest = float(min(np.finfo(dtype).max, np.finfo(np.float64).max))
        return lambda outputs: _within(outputs, low, high, largest).astype(dtype).reshape(space.shape)
    # Whole numbers count from a point within the bounds, as a float could not tell large ones apart.
    least, most = (side.ravel().astype(object) for side in (space.low, space.high))
    origin = np.clip(0, least, most)
    low = np.where(np.isfinite(low), (least - origin).astype(np.float64) - 0.5, low)  # Each gets an equal stretch.
    high = np.where(np.isfinite(high), (most - origin).astype(np.float64) + 0.5, high)

    def decode(outputs: Floats) -> Any:
        steps = [0 if math.isnan(step) else round(step) for step in _within(outputs, low, high, 2.0**64).tolist()]
        return np.clip(origin + np.array(steps, object), least, most).astype(dtype).reshape(space.shape)

    return decode


def limits(space: spaces.Box) -> tuple[Floats, Floats]:
    """The flat bounds. People write the limit of a float, or of a wide integer, for a side that has none."""
    dtype: Any = space.dtype
    low, high = space.low, space.high
    below, above = space.bounded_below, space.bounded_above
    if dtype.kind == "f" or dtype.itemsize >= 4:
        largest = min(np.finfo(dtype).max, np.finfo(np.float32).max) if dtype.kind == "f" else np.iinfo(dtype).max
        below, above = below & (low > -float(largest)), above & (high < largest)
    return np.where(below, low.astype(float), -np.inf).ravel(), np.where(above, high.astype(float), np.inf).ravel()


@stage
def squashed(output: float, low: float, high: float) -> float:
    """By tanh between two bounds. With fewer, the output counts from the allowed value that is nearest to 0."""
    if math.isfinite(low) and math.isfinite(high):
        output = (low + high) / 2 + (high - low) / 2 * math.tanh(output)
    else:
        output += min(max(0.0, low), high)
    return min(max(output, low), high)


@compiled
def _within(outputs: Floats, low: Floats, high: Floats, largest: float) -> Floats:
    actions = np.empty(len(low))
    for index in range(len(low)):
        actions[index] = min(max(squashed(outputs[index], low[index], high[index]), -largest), largest)
    return actions
