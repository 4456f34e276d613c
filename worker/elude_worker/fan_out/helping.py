"""A helper's side of fan-out: it serves chunks for one round, so a generation costs no Celery message."""

import time
from collections.abc import Callable
from contextlib import suppress

from elude.core.batch import Batch
from elude.core.search.problem import Problem
from elude_worker.fan_out.chunks import KEEP_SECONDS, Line, decode_chunk, encode_reply

WAIT_SECONDS = 0.2
CHECK_SECONDS = 0.5


def warmed(problem: Problem) -> Problem:
    """Loads or compiles the kernel now, rather than while the run waits for a chunk."""
    space = problem.space
    with suppress(Exception):  # the problem may not care for this candidate
        problem.score(Batch((space.low + space.high)[None] / 2, iteration=1))
    return problem


def serve(line: Line, round_number: int, problem: Problem, name: str, still_of_use: Callable[[], bool]) -> None:
    """A chunk costs one exchange with Redis, which hands in the last reply and waits for the next chunk."""
    steps = line.redis.pipeline(transaction=False)
    steps.sadd(line.helpers, name).expire(line.helpers, KEEP_SECONDS)
    current, check_due = round_number, time.monotonic() + CHECK_SECONDS
    while int(current or 0) == round_number:
        if time.monotonic() > check_due:
            if not still_of_use():
                steps.srem(line.helpers, name)
                break
            check_due = time.monotonic() + CHECK_SECONDS
        *_, popped, current = steps.blpop([line.chunks], WAIT_SECONDS).get(line.current_round).execute()
        if popped:
            ticket, batch = decode_chunk(popped[1])
            steps.rpush(line.replies, encode_reply(ticket, problem.score(batch))).expire(line.replies, KEEP_SECONDS)
    steps.execute()
