"""Fan-out: its overhead beside a Celery chord's, its ceiling, its gain, and what automatic mode costs.

Name any of overhead, ceiling, gain and automatic to run only those.
"""

import multiprocessing
import os
import sys
import time
from contextlib import contextmanager

import numpy as np

from benchmarks.cluster_tools import in_processes, local_rate, served_rate, service
from benchmarks.fan_out_chord import generations_by_chord
from benchmarks.timing import print_table, side_by_side
from elude.core.batch import Batch, Scores
from elude.spec.model import Spec
from elude_worker import redis_client
from elude_worker.fan_out import helping
from elude_worker.fan_out.chunks import Line
from elude_worker.fan_out.leading import FanOut
from tests.servers import Redis
from tests.serving import wait_for

DIMENSION = Spec.parse({"problem": "world"}).problem.space.dimension


class Sleeping:
    """Takes `seconds` for each candidate, and no processor."""

    grain, releases_gil = 1, False

    def __init__(self, seconds):
        self.seconds = seconds

    def score(self, batch):
        time.sleep(self.seconds * len(batch))
        return Scores(np.zeros(len(batch)), {name: np.zeros(len(batch)) for name in "abcde"})


@contextmanager
def helped(url, problem, helpers, batch):
    """A function that evaluates `batch` with so many helper processes."""
    line = Line(redis_client.connect(url), "run", time.monotonic_ns())
    workers = FanOut(line, lambda *_: helpers, round_seconds=3600, forced=True)
    workers.evaluate(Sleeping(0), batch)
    forking = multiprocessing.get_context("fork")
    processes = [
        forking.Process(target=helping.serve, args=(line, 1, problem, str(number), lambda: True))
        for number in range(helpers)
    ]
    for process in processes:
        process.start()
    wait_for(lambda: line.redis.scard(line.helpers) == helpers)
    try:
        yield lambda: workers.evaluate(problem, batch)
    finally:
        workers.dismiss()
        for process in processes:
            process.join()


def particles(count):
    return Batch(np.random.default_rng(1).normal(size=(count, DIMENSION)), 1)


def repeated(work, times):
    return lambda: [work() for _ in range(times)]


def overhead():
    """Each half of the batch sleeps, or else the run would take the helper's chunk back before it could start."""
    batch, problem, times = particles(32), Sleeping(0.002 / 16), 10
    with Redis() as redis, helped(redis.url, problem, 1, batch) as fanned, generations_by_chord(redis.url) as chord:
        contenders = {
            "half": lambda: problem.score(batch.chunk(0, 16)),
            "fanned": fanned,
            "chord of 32": lambda: chord(batch.candidates.tolist()),
            "chord of 2": lambda: chord(batch.candidates.reshape(2, -1).tolist()),
        }
        best = side_by_side({name: repeated(work, times) for name, work in contenders.items()}, rounds=4)
    ours = (best.pop("fanned") - best.pop("half")) / times
    rows = [("elude, 1 helper", ours), *((f"Celery {name}", seconds / times) for name, seconds in best.items())]
    print_table(
        ("32 particles", "overhead, ms a generation", "times elude's"), [(n, s * 1e3, s / ours) for n, s in rows]
    )


def ceiling():
    rows, batch, times = [], particles(33), 20
    with Redis() as redis:
        for seconds in (0.001, 0.01, 0.1):
            with helped(redis.url, Sleeping(seconds), 32, batch) as fanned:
                before, own = redis.client.info("cpu"), time.process_time()
                wall = side_by_side({"": repeated(fanned, times)}, rounds=2)[""] / times
                after, own = redis.client.info("cpu"), time.process_time() - own
            used = sum(after[kind] - before[kind] for kind in ("used_cpu_sys", "used_cpu_user"))
            per_chunk = [1e6 * spent / (2 * times * 32) for spent in (own, used)]
            rows.append((seconds * 1e3, wall * 1e3, 33 * seconds / wall, *per_chunk))
    header = ("ms a particle", "ms a generation", "speed-up of 33", "run's CPU, µs a chunk", "Redis's CPU, µs a chunk")
    print_table(header, rows)


def world(generation_seconds, fan_out="auto"):
    """An endless run whose episodes are as long as it takes for a generation to cost about so much here."""
    spec = {"seed": 1, "problem": {"kind": "world", "phases": [{"tasks": ["survival"], "iterations": 10**6}]}}
    steps = Spec.parse(spec).problem.settings.steps
    spec["problem"]["steps"] = round(steps * generation_seconds * local_rate(spec, 0.3))
    return spec | {"fan_out": fan_out}


@contextmanager
def two_workers():
    with service("Redis, Postgres") as (server, cluster):
        served_rate(server, world(0.03, "on"), seconds=1, settling=3)  # both load the kernel
        yield cluster


def gain():
    rows = []
    with two_workers() as cluster:
        for seconds in (0.03, 0.11):
            spec, apart, together = world(seconds), [], []
            for _ in range(2):
                apart.append(sum(in_processes(local_rate, [(spec, 3.5)] * 2)))
                together.append(served_rate(cluster.server, spec, 3.5))
            rows.append((2e3 / max(apart), max(apart), max(together), f"{max(together) / max(apart):.0%}"))
    print_table(("ms a generation", "two processes, generations/s", "one run on two workers", "share"), rows)


def automatic():
    rows = []
    with two_workers() as cluster:
        for seconds, cores in ((0.003, "two"), (0.015, "two"), (0.03, "one"), (0.1, "one")):
            if cores == "one":  # so that a helper is pure loss
                for pid in cluster.slots():
                    os.sched_setaffinity(pid, [min(os.sched_getaffinity(0))])
            spec, rates = world(seconds), {"off": 0.0, "auto": 0.0}
            for mode in [*rates] * 2:
                rates[mode] = max(rates[mode], served_rate(cluster.server, spec | {"fan_out": mode}, 2, settling=0))
            rows.append((1e3 / rates["off"], cores, rates["off"], rates["auto"], f"{rates['auto'] / rates['off']:.0%}"))
    print_table(("ms a generation", "cores", "off, generations/s", "auto", "auto / off"), rows)


def main(parts=()):
    for part in (overhead, ceiling, gain, automatic):
        if part.__name__ in parts or not parts:
            part()


if __name__ == "__main__":
    main(sys.argv[1:])
