"""What passes between a run and its helpers, and the Redis keys that carry it. Nothing here is pickled."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray
from redis import Redis

from elude.core.batch import Batch, Scores

Ticket = tuple[int, int]
"""The number of a batch within its slice, and of a chunk within that batch."""

KEEP_SECONDS = 3600
"""How long keys outlive a slot that died."""


def _encode(header: Sequence[Any], arrays: Mapping[str, NDArray[Any]]) -> bytes:
    # Types are kept, since float32 fitness would be averaged differently once widened.
    layout = [(name, array.dtype.str, array.shape, array.nbytes) for name, array in arrays.items()]
    return b"".join([orjson.dumps([header, layout]), b"\n", *(array.tobytes() for array in arrays.values())])


def _decode(message: bytes) -> tuple[list[Any], dict[str, NDArray[Any]]]:
    start = message.index(b"\n") + 1
    header, layout = orjson.loads(message[:start])
    arrays = {}
    for name, dtype, shape, size in layout:
        arrays[name] = np.frombuffer(message[start : start + size], dtype).reshape(shape).copy()
        start += size
    return header, arrays


def encode_chunk(ticket: Ticket, batch: Batch) -> bytes:
    return _encode([*ticket, batch.iteration, batch.index, batch.evaluation, batch.held_out], {"": batch.candidates})


def decode_chunk(message: bytes) -> tuple[Ticket, Batch]:
    (serial, number, *place), arrays = _decode(message)
    return (serial, number), Batch(arrays[""], *place)


def encode_reply(ticket: Ticket, scores: Scores) -> bytes:
    return _encode(ticket, {name: np.asarray(values) for name, values in {**scores.counts, "": scores.fitness}.items()})


def decode_reply(message: bytes) -> tuple[Ticket, Scores]:
    (serial, number), arrays = _decode(message)
    return (serial, number), Scores(arrays.pop(""), arrays)


class Line:
    """The keys of one lease, so that no helper can mix up two holders of a run."""

    def __init__(self, redis: Redis, run_id: str, fence: int) -> None:
        self.redis: Any = redis
        self.run_id = run_id
        self.chunks, self.replies, self.helpers, self.current_round = (
            f"elude:{run_id}:{fence}:{name}" for name in ("chunks", "replies", "helpers", "round")
        )

    def round(self) -> int:
        """Helpers are invited for one round, which lasts a slice. 0 means that none is wanted."""
        return int(self.redis.get(self.current_round) or 0)
