"""The two sides of fan-out on a real Redis, with threads for helpers."""

import threading
import time
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from elude.core.batch import Batch, Scores
from elude_worker import redis_client
from elude_worker.fan_out import helping, payoff
from elude_worker.fan_out.chunks import Line
from elude_worker.fan_out.leading import FanOut
from tests.servers import Redis
from tests.serving import wait_for


class Echo:
    """Its scores show every part of a batch, in types that must survive the journey."""

    releases_gil = False

    def __init__(self, grain=1, seconds=0.0):
        self.grain, self.seconds, self.scored = grain, seconds, 0

    def score(self, batch):
        time.sleep(self.seconds)
        self.scored += len(batch)
        rows = np.arange(len(batch))
        evaluation = batch.evaluation + rows * (not batch.held_out)
        counts = {"index": batch.index + rows, "evaluation": evaluation, "iteration": rows * 0.0 + batch.iteration}
        return Scores(batch.candidates.sum(axis=1).astype(np.float32), counts)


@pytest.fixture(scope="module")
def redis():
    with Redis() as server:
        yield redis_client.connect(server.url)


@contextmanager
def fanned(redis, problems):
    """A run with a helper on each of `problems`."""
    line = Line(redis, "run", time.monotonic_ns())
    threads = [
        threading.Thread(target=helping.serve, args=(line, 1, problem, str(number), lambda: True))
        for number, problem in enumerate(problems)
    ]
    workers = FanOut(line, lambda *_: len(threads), round_seconds=600, forced=True)
    workers.evaluate(Echo(), Batch(np.zeros((64, 1)), 1))
    for thread in threads:
        thread.start()
    wait_for(lambda: redis.scard(line.helpers) == len(threads))
    try:
        yield workers
    finally:
        workers.dismiss()
        for thread in threads:
            thread.join()


def assert_same(scores, expected):
    for name, values in {"fitness": expected.fitness, **expected.counts}.items():
        np.testing.assert_array_equal({"fitness": scores.fitness, **scores.counts}[name], values, strict=True)


def test_any_batch_comes_back_as_it_would_have_locally(redis):
    helpers = [Echo(), Echo(), Echo()]
    with fanned(redis, helpers) as workers:

        @given(st.integers(1, 70), st.sampled_from([1, 3, 16]), st.booleans(), st.integers(0, 2**40))
        def check(size, grain, held_out, evaluation):
            candidates = np.random.default_rng(size).normal(size=(size, 3))
            candidates[::5, 0], candidates[::7, 1] = np.nan, np.inf
            batch = Batch(candidates, size + 1, 0, evaluation, held_out)
            assert_same(workers.evaluate(Echo(grain, 0.001), batch), Echo().score(batch))

        check()
    assert all(helper.scored for helper in helpers)


def test_a_late_reply_is_never_taken_for_a_later_generation(redis):
    slow = Echo(seconds=0.15)
    with fanned(redis, [slow]) as workers:
        for iteration in range(2, 10_000):
            batch = Batch(np.full((8, 2), float(iteration)), iteration)
            assert_same(workers.evaluate(Echo(seconds=0.002), batch), Echo().score(batch))
            if slow.scored >= 16:
                break
    assert slow.scored >= 16


@pytest.mark.parametrize("seconds_fanned", [0.06, 0.1001, 0.11, 0.15, 0.25])
def test_automatic_mode_keeps_a_gain_and_bounds_a_loss(monkeypatch, seconds_fanned):
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(payoff, "time", clock)
    judge, generations = payoff.Payoff(), 10_000
    for _ in range(generations):
        if judge.promising:
            clock.now += seconds_fanned
            judge.note_fanned(32, seconds_fanned, 0.1 / 32)
        else:
            clock.now += 0.1
            judge.note_local(32, 0.1)
    assert clock.now / generations < min(seconds_fanned * 1.001, 0.1 * 1.03)


def judge_after(*local_seconds):
    judge = payoff.Payoff()
    for seconds in local_seconds:
        judge.note_local(32, seconds)
    return judge


def test_neither_a_slow_first_batch_nor_the_start_of_helpers_passes_for_their_gain():
    assert not judge_after(0.13).promising
    judge = judge_after(0.13, 0.1, 0.1)
    for _ in range(5):
        judge.note_local(32, 0.15, awaiting=True)
    assert judge.promising
    judge.note_fanned(32, 0.103, 0.2 / 32)
    assert not judge.promising


def test_helpers_go_at_their_first_loss_unless_they_have_gained_more():
    for earlier_gains, kept in ((0, False), (5, True)):
        judge = judge_after(0.1, 0.1, 0.1)
        for seconds in [0.06] * earlier_gains + [0.2]:
            judge.note_fanned(32, seconds, 0.1 / 32)
        assert judge.promising == kept


def test_automatic_mode_leaves_generations_alone_that_are_or_become_cheap():
    judge = judge_after(0.1, 0.1, 0.1)
    assert judge.promising
    judge.note_fanned(32, 0.004, 0.003 / 32)
    assert not judge.promising
