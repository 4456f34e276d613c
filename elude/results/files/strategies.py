"""A run's strategies as JSON or NumPy: `iteration`, and `strategies` with a row for each."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import orjson

from elude.core.contracts import Floats
from elude.results.files.packing import npy, zipped

VALUES_PER_PART = 2**18


@dataclass(frozen=True)
class Strategies:
    iterations: Sequence[int]
    between: Callable[[int, int], Mapping[int, Floats]]
    """Gives at least those from one iteration to another."""

    @classmethod
    def of(cls, strategies: Mapping[int, Floats]) -> "Strategies":
        return cls(sorted(strategies), lambda *_: strategies)

    @cached_property
    def dimension(self) -> int:
        return next((len(self.between(first, first)[first]) for first in self.iterations), 0)

    def parts(self) -> Iterator[Floats]:
        step = max(1, VALUES_PER_PART // max(1, self.dimension))
        for start in range(0, len(self.iterations), step):
            wanted = self.iterations[start : start + step]
            found = self.between(wanted[0], wanted[-1])
            yield np.array([found[iteration] for iteration in wanted], np.float64)


def strategy_arrays(strategies: Strategies) -> tuple[Iterator[bytes], Iterator[bytes]]:
    count = len(strategies.iterations)
    return npy("<i8", (count,), [strategies.iterations]), npy("<f8", (count, strategies.dimension), strategies.parts())


def as_npz(strategies: Strategies) -> Iterator[bytes]:
    iterations, weights = strategy_arrays(strategies)
    return zipped([("iteration.npy", iterations, False), ("strategies.npy", weights, False)])


def as_json(strategies: Strategies) -> Iterator[bytes]:
    yield b'{"iteration":%b,"strategies":[' % orjson.dumps(list(strategies.iterations))
    for number, part in enumerate(strategies.parts()):
        yield b"," * bool(number) + orjson.dumps(part, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1]
    yield b"]}\n"
