"""A sweep's throughput beside the bare kernel's, and how a server takes 10,000 runs."""

import json
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

import elude
from benchmarks.cluster_tools import megabytes
from benchmarks.timing import print_table, side_by_side
from elude.core.parallel.cores import usable_cores
from tests.serving import Server, run_cli, wait_for

CORES = usable_cores()
SECONDS = 5
"""How long each throughput trial lasts, roughly."""
TASKS = ["grazing", "survival"]
WORLDS_PER_ITERATION = 32 + 16 / 10
"""The particles, and the held-out trials of every tenth iteration."""
WORLDS_PER_CALL = 320

LARGE_SWEEPS = {
    "100 cells x 100 seeds": {"grid": {"learner.restart_every": list(range(1, 101))}, "seeds": 100},
    "10,000 random learners": {
        "random": {"samples": 10_000, "axes": {f"learner.{name}": {"range": [0, 1]} for name in ("inertia", "social")}}
    },
    "10,000 different worlds": {"grid": {"problem.food": list(range(100)), "problem.agents": list(range(1, 101))}},
}


def bare_kernel(worlds: float) -> None:
    weights = np.random.default_rng(0).uniform(-5, 5, (WORLDS_PER_CALL, 77))
    play = partial(elude.World().simulate, weights, np.arange(WORLDS_PER_CALL), TASKS)
    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(lambda _: play(), range(round(worlds / WORLDS_PER_CALL))))


def sweep_of(runs: int, iterations: int, steps: int = 300) -> dict:
    problem = {"kind": "world", "steps": steps, "phases": [{"tasks": TASKS, "iterations": iterations}]}
    return {"seed": 1, "problem": problem, "sweep": {"grid": {"learner.restart_every": [10, 20]}, "seeds": runs // 2}}


def through_rest(server: Server, spec: dict) -> None:
    path = f"/api/sweeps/{server.post('/api/sweeps', spec)['id']}"
    while (now := server.get(f"{path}/progress"))["status"] in {"queued", "running"}:
        time.sleep(max(0.03, (now["seconds_left"] or 0.2) / 3))
    assert now["status"] == "finished"
    server.get(path)


def through_command(folder: Path, spec: dict) -> None:
    (folder / "sweep.json").write_text(json.dumps(spec))
    run_cli("run", folder / "sweep.json").check_returncode()


def throughput(server: Server) -> None:
    sample = 10 * CORES * WORLDS_PER_CALL
    per_world = side_by_side({"": partial(bare_kernel, sample)}, 2)[""] * CORES / sample
    smallest = sweep_of(2 * CORES, 10)
    ways = {
        "Python": lambda spec: elude.run(spec).table,
        "command line": partial(through_command, server.folder),
        "REST": partial(through_rest, server),
    }
    for way in ways.values():
        way(smallest)

    rows = []
    for run_seconds in (0.1, SECONDS / 2):
        iterations = 10 * max(1, round(run_seconds / per_world / WORLDS_PER_ITERATION / 10))
        runs = 2 * round(SECONDS * CORES / run_seconds / 2)
        contenders = {"kernel": partial(bare_kernel, runs * iterations * WORLDS_PER_ITERATION)}
        times = side_by_side(
            contenders | {name: partial(way, sweep_of(runs, iterations)) for name, way in ways.items()}, 2
        )
        shares = [f"{times['kernel'] / times[name]:.0%}" for name in ways]
        rows.append((f"{runs} runs of {1000 * times['kernel'] * CORES / runs:.0f} ms", times["kernel"], *shares))
    print(f"Throughput on {CORES} cores as a share of the bare kernel's, from the spec to the table.\n")
    print_table(("sweep", "bare kernel (s)", *ways), rows)


def acceptance(server: Server) -> None:
    rows, before = [], megabytes(server.process.pid)
    for number, (name, sweep) in enumerate(LARGE_SWEEPS.items(), 1):
        waits = []
        with ThreadPoolExecutor(1) as pool:
            sent = pool.submit(server.http.post, "/api/sweeps", json={"seed": 1, "problem": "world", "sweep": sweep})
            while not sent.done():
                waits.append(side_by_side({"": partial(server.get, "/api/runs", limit=1)}, 1)[""])
                time.sleep(0.05)
        seconds = sent.result().raise_for_status().elapsed.total_seconds()
        path = f"/api/sweeps/{sent.result().json()['id']}"
        wait_for(lambda path=path: server.get(f"{path}/progress")["progress"])
        rows.append(
            (
                name,
                seconds,
                1000 * np.median(waits),
                1000 * max(waits),
                f"{10_000 * number:,}",
                megabytes(server.process.pid),
            )
        )
        server.post(f"{path}/pause")
    print(f"Accepting 10,000 runs, while another client lists runs. The server had {before:.0f} MB before.\n")
    print_table(
        ("sweep", "accepted in (s)", "median wait (ms)", "longest wait (ms)", "runs waiting", "server (MB)"), rows
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server:
        throughput(server)
        acceptance(server)


if __name__ == "__main__":
    main()
