"""The service's own costs: a queue of small runs, how soon it reacts, and how much one Postgres takes.

Name any of queue, reactions and capacity to run only those.
"""

import os
import signal
import sys
import time
from datetime import datetime

import elude
from benchmarks.cluster_tools import in_processes, local_rate, processor_seconds, service
from benchmarks.timing import print_table
from elude.core.evaluator import Evaluator
from elude.core.state import pack
from elude_store import runs
from elude_store.database import Database
from elude_store.migrations import migrate
from elude_worker.child.slices import SECONDS_BETWEEN_COMMITS
from tests.cluster.harness import family_of, slots_of
from tests.servers import Postgres
from tests.serving import wait_for
from tests.store import queueing


def world(iterations, seed=1):
    return {"seed": seed, "problem": {"kind": "world", "phases": [{"tasks": ["survival"], "iterations": iterations}]}}


def sweep_seconds(server, iterations, count, expected=0):
    """From the first start to the last end."""
    sweep = server.post("/api/sweeps", world(iterations) | {"sweep": {"seeds": count}})["id"]
    time.sleep(expected)
    while server.get("/api/runs", sweep=sweep, status="finished", limit=1, offset=count - 1) == []:
        time.sleep(0.25)
    members = server.get("/api/runs", sweep=sweep, limit=count)
    first, last = min(run["started"] for run in members), max(run["ended"] for run in members)
    return (datetime.fromisoformat(last) - datetime.fromisoformat(first)).total_seconds()


def independent_seconds(iterations, count):
    """For `count` runs through `elude.run`, and for their kernel calls alone."""
    kernel, evaluate = 0.0, Evaluator.evaluate

    def timed(*arguments):
        nonlocal kernel
        start = time.perf_counter()
        scores = evaluate(*arguments)
        kernel += time.perf_counter() - start
        return scores

    elude.run(world(iterations), threads=1)
    Evaluator.evaluate = timed  # this process ends with the measurement
    start = time.perf_counter()
    for seed in range(count):
        elude.run(world(iterations, seed), threads=1).to_dict()
    return time.perf_counter() - start, kernel


def queue(kinds=("embedded", "Redis, Postgres")):
    rows, count = [], 40
    iterations = round(0.1 * local_rate(world(10**6), 0.5))
    for kind in kinds:
        with service(kind) as (server, _):
            sweep_seconds(server, iterations, 30)
            apart, served = [], []
            for _ in range(2):
                both = in_processes(independent_seconds, [(iterations, count // 2)] * 2)
                apart.append([sum(seconds) / 2 for seconds in zip(*both, strict=True)])
                served.append(sweep_seconds(server, iterations, count, apart[-1][0]))
        (whole, kernel), ours = min(apart), min(served)
        rows.append((kind, 2e3 * whole / count, count / ours, f"{whole / ours:.0%}", f"{kernel / ours:.0%}"))
    print_table(("two slots", "ms a run", "runs/s", "of two independent processes", "of the bare kernel"), rows)


def idle_share(process, seconds=4):
    pids = family_of(process.pid)
    before = processor_seconds(pids)
    time.sleep(seconds)
    return f"{(processor_seconds(pids) - before) / seconds:.1%} of a core"


def seconds_for(*steps):
    start = time.perf_counter()
    for step in steps:
        step()
    return f"{time.perf_counter() - start:.2f} s"


def reactions():
    """All with the default slice and lease."""
    rows = []

    def moves(run_id):
        before = server.get(f"/api/runs/{run_id}")["iteration"]
        return server.wait(run_id, lambda run: run["iteration"] > before)["id"]

    def finish_short():
        server.finish(world(2))

    with service("embedded") as (server, _):
        server.stop()
        rows.append(("warm start, until it answers", seconds_for(server.start)))
        finish_short()
        rows.append(("idle server with its slots", idle_share(server.process)))
        rows.append(("a tiny run, from submit to finished", seconds_for(finish_short)))
        run_id = moves(server.submit(world(10**6)))
        server.stop(signal.SIGKILL)
        rows.append(("restart after kill -9, until the run moves", seconds_for(server.start, lambda: moves(run_id))))
        rows.append(("Ctrl-C under a run", seconds_for(server.stop)))
        server.start()

    with service("Redis, Postgres") as (server, cluster):
        sweep_seconds(server, 20, 20)
        rows.append(("idle worker with its slot", idle_share(cluster.workers[0].process, 2)))
        first = moves(server.submit(world(10**6)))
        server.post("/api/sweeps", world(10**6) | {"sweep": {"seeds": 1000}})
        wait_for(lambda: server.get("/api/workers")["busy"] == 2)
        rows.append(("a tiny run behind 1,000 long ones, until finished", seconds_for(finish_short)))
        holder = cluster.holder_of(moves(first))
        os.kill(*slots_of(holder.process), signal.SIGKILL)
        rows.append(("kill -9 of a slot, until its run moves", seconds_for(lambda: moves(first))))
        cluster.holder_of(first).kill()
        rows.append(("kill -9 of a worker, until its run moves", seconds_for(lambda: moves(first))))
        holder, freed = cluster.holder_of(moves(first)), f"run {first} is no longer"
        steps = (
            lambda: server.post(f"/api/runs/{first}/cancel"),
            lambda: wait_for(lambda: freed in holder.log.read_text()),
        )
        rows.append(("cancel, until the slot is free", seconds_for(*steps)))
    print_table(("reaction", "measured"), rows)


def capacity():
    """Postgres's processor time and log for one commit of a paper-size run, which a slot makes 6 times a second."""
    with Postgres("-c", "fsync=on") as postgres:
        database, commits = Database(postgres.new_database()), 200
        migrate(database)
        spec = elude.Spec.parse(world(10**6))
        with database.write() as connection:
            runs.add(connection, spec, "owner")
        row, experiment = queueing.claim(database), spec.problem.experiment(spec)

        def used():
            with database.read() as connection:
                written = connection.exec_driver_sql("SELECT pg_current_wal_insert_lsn() - '0/0'").scalar()
            return processor_seconds(family_of(postgres.process.pid)), float(written)

        before = used()
        for _ in range(commits):
            block = experiment.advance(Evaluator(1), 0.02)
            queueing.commit(database, (queueing.lease_of(row), experiment, block, pack(experiment.save()), 0.15))
        seconds, written = ((now - then) / commits for now, then in zip(used(), before, strict=True))
    rate = 1 / SECONDS_BETWEEN_COMMITS
    header = ("Postgres, ms of CPU a commit", "kB of log a commit", "busy slots for each of its cores")
    print_table(header, [(seconds * 1e3, written / 1e3, 1 / (seconds * rate))])


def main(parts=()):
    for part in (queue, reactions, capacity):
        if part.__name__ in parts or not parts:
            part()


if __name__ == "__main__":
    main(sys.argv[1:])
