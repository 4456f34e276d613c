"""A run's side of fan-out. It takes chunks itself and recomputes overdue ones, so it never depends on a helper."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress

from redis import RedisError

from elude.core.batch import Batch, Scores
from elude.core.evaluator import Evaluator, Scorer
from elude_worker.fan_out.chunks import KEEP_SECONDS, Line, decode_chunk, decode_reply, encode_chunk
from elude_worker.fan_out.payoff import Payoff

log = logging.getLogger(__name__)

Invite = Callable[[int, int, Scorer], int]
"""Asks for up to so many helpers for a round, and says how many it asked."""

SMALLEST_CHUNK_SECONDS = 0.02
MOST_CHUNKS_EACH = 4
"""More chunks than slots let a fast machine make up for a slow one."""
GRACE_SECONDS = 0.005
LONGEST_WAIT_SECONDS = 1.0
"""For one BLPOP, which must end before the socket's timeout."""
ASK_AGAIN_SECONDS = 0.5
SECONDS_WITHOUT_REDIS = 60


class FanOut(Evaluator):
    def __init__(self, line: Line, invite: Invite, round_seconds: float, forced: bool = False) -> None:
        super().__init__(1)
        self._line, self._invite, self._round_seconds, self._forced = line, invite, round_seconds, forced
        self.payoff = Payoff()
        self._serial = self._round = self._invited = self._replies_read = 0
        self._round_ends = self._redis_due = 0.0
        self._own_seconds = self._own_per_candidate = 0.0

    def evaluate(self, problem: Scorer, batch: Batch) -> Scores:
        start = time.monotonic()
        if start >= self._redis_due and (self._forced or self.payoff.promising):
            done: dict[int, Scores] = {}
            chunks = [batch]
            try:
                chunks = batch.split(self._parts(problem, batch), problem.grain)
                if len(chunks) > 1:
                    self._hand_out(problem, chunks, done)
            except RedisError as error:
                log.warning("run %s carries on without helpers: %s", self._line.run_id, error)
                lost = time.monotonic() - start
                self._redis_due = time.monotonic() + min(SECONDS_WITHOUT_REDIS, self._round_seconds + 30 * lost)
                self._round_ends = 0
            if len(chunks) > 1:
                shares = [done.get(number) or self._here(problem, chunk) for number, chunk in enumerate(chunks)]
                self.payoff.note_fanned(len(batch), time.monotonic() - start, self._own_per_candidate)
                return Scores.join(shares)
        elif self._invited:
            self.dismiss()
        scores = self._here(problem, batch)
        self.payoff.note_local(len(batch), self._own_seconds, awaiting=self._invited > 0)
        return scores

    def dismiss(self) -> None:
        """Frees the helpers' slots."""
        line, self._invited, self._round_ends, self._replies_read = self._line, 0, 0, 0
        if time.monotonic() >= self._redis_due:
            with suppress(RedisError):
                line.redis.delete(line.current_round, line.helpers, line.chunks, line.replies)

    def _here(self, problem: Scorer, batch: Batch) -> Scores:
        start = time.monotonic()
        scores = super().evaluate(problem, batch)
        self._own_seconds = time.monotonic() - start
        self._own_per_candidate = self._own_seconds / len(batch)
        return scores

    def _parts(self, problem: Scorer, batch: Batch) -> int:
        """Into how many chunks to cut; unless forced, only for helpers that have turned up. It invites once a round."""
        line = self._line
        present = line.redis.scard(line.helpers) if self._invited and not self._forced else 0
        # A held-out batch is smaller, and would invite too few.
        if time.monotonic() >= self._round_ends and not batch.held_out:
            self._round += 1
            line.redis.set(line.current_round, self._round, ex=KEEP_SECONDS)
            self._invited = self._invite(self._round, (len(batch) - 1) // problem.grain, problem)
            self._round_ends = time.monotonic() + (self._round_seconds if self._invited else ASK_AGAIN_SECONDS)
        if not (slots := self._invited if self._forced else min(present, self._invited)):
            return 1
        each = self.payoff.seconds_per_candidate * len(batch) / (slots + 1) / SMALLEST_CHUNK_SECONDS
        return (slots + 1) * max(1, min(MOST_CHUNKS_EACH, int(each)))

    def _hand_out(self, problem: Scorer, chunks: list[Batch], done: dict[int, Scores]) -> None:
        """Fills `done`, by chunk number."""
        line = self._line
        self._serial += 1
        offers = [encode_chunk((self._serial, number), chunk) for number, chunk in enumerate(chunks) if number]
        line.redis.pipeline(transaction=False).rpush(line.chunks, *offers).expire(line.chunks, KEEP_SECONDS).execute()
        done[0] = self._here(problem, chunks[0])
        while offer := self._collect(done, take_one=True):
            (serial, number), _ = decode_chunk(offer)
            if serial == self._serial:
                done[number] = self._here(problem, chunks[number])

        # Waiting for as long as a chunk takes here, and no longer, costs at most twice the better choice.
        overdue = time.monotonic() + self._own_seconds + GRACE_SECONDS
        while len(done) < len(chunks):
            if (left := overdue - time.monotonic()) > 0:
                self._collect(done, wait=min(LONGEST_WAIT_SECONDS, left + 0.001))
            else:
                number = min(set(range(len(chunks))) - done.keys())
                done[number] = self._here(problem, chunks[number])
                self._collect(done)

    def _collect(self, done: dict[int, Scores], wait: float = 0, take_one: bool = False) -> bytes | None:
        """Takes in the replies that have come and, if asked to, gives a chunk that no helper has taken."""
        line = self._line
        steps = line.redis.pipeline(transaction=False)
        # LPOP takes no count before Redis 6.2, so replies are read in one exchange and removed in the next.
        steps.ltrim(line.replies, self._replies_read, -1)
        if wait:
            steps.blpop([line.replies], wait)
        steps.lrange(line.replies, 0, -1)
        if take_one:
            steps.lpop(line.chunks)
        self._replies_read = 0
        _, *answers = steps.execute()
        offer, replies = answers.pop() if take_one else None, answers.pop()
        self._replies_read = len(replies)
        for reply in replies + [popped[1] for popped in answers if popped]:
            (serial, number), scores = decode_reply(reply)
            if serial == self._serial:
                done.setdefault(number, scores)
        return offer
