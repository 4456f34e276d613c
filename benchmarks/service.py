"""What each interface adds to the kernel's time, and what the server costs when idle and at start-up."""

import json
import os
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import elude
from benchmarks.cluster_tools import megabytes, processor_seconds
from benchmarks.timing import print_table, side_by_side
from elude.world import simulation
from elude.world.network import Network
from elude_api.client import Client
from tests.cluster.harness import family_of
from tests.serving import ELUDE, Server, run_cli

PAPER = {"seed": 1, "problem": {"kind": "world"}}
TASKS = ("grazing", "hunting", "grazing + survival", "hunting", "grazing + awareness")


def sequence(iterations_per_phase: int) -> dict:
    phases = [{"tasks": tasks, "iterations": iterations_per_phase} for tasks in TASKS]
    return {"seed": 7, "problem": {"kind": "world", "phases": phases}}


@contextmanager
def on_one_core():
    """Processes started meanwhile inherit it."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def through_rest(server: Server, spec: dict) -> None:
    for _ in Client(server.url, server.token).follow(server.submit(spec)):
        pass


def interfaces(folder: Path, spec: dict, rounds: int) -> list[object]:
    file = folder / "spec.json"
    file.write_text(json.dumps(spec))
    with on_one_core():
        server = Server(folder / "one core").start()
    try:
        through_rest(server, sequence(1))
        seconds = side_by_side(
            {
                "python": lambda: elude.run(spec, threads=1),
                "threads": lambda: elude.run(spec, threads=2),
                "rest": lambda: through_rest(server, spec),
                "command": lambda: run_cli("run", file, "--threads", 1),
            },
            rounds,
        )
    finally:
        server.stop()
    python = seconds["python"]
    ratios = run_over_kernel(spec), seconds["rest"] / python, python / seconds["threads"]
    return [elude.Spec.parse(spec).problem.iterations, python, *ratios, seconds["command"] - python]


def run_over_kernel(spec: dict) -> float:
    """A run's time, divided by the part of it that is spent inside the compiled kernel."""
    kernel, inside = simulation.kernel_with(Network.stage), 0.0

    def timed(*arguments: object) -> None:
        nonlocal inside
        start = time.perf_counter()
        kernel(*arguments)
        inside += time.perf_counter() - start

    with patch.object(simulation, "kernel_with", lambda _: timed):
        start = time.perf_counter()
        elude.run(spec, threads=1)
        return (time.perf_counter() - start) / inside


def process_facts(server: Server) -> tuple[float, float]:
    """Processor seconds so far and peak resident megabytes, summed over the server and its slots."""
    pids = family_of(server.process.pid)
    return processor_seconds(pids), sum(megabytes(pid, "VmHWM") for pid in pids)


def maintenance(folder: Path) -> list[tuple[str, float]]:
    with tempfile.TemporaryDirectory() as cache:
        server = Server(folder / "all cores", ELUDE_CACHE=cache)
        with server:
            through_rest(server, PAPER)
            cold_megabytes = process_facts(server)[1]
        compiled = {path: path.stat().st_mtime_ns for path in Path(cache).glob("kernels/*")}
        starts = []
        for _ in range(3):
            start = time.perf_counter()
            with server:
                starts.append(time.perf_counter() - start)
        with server:
            through_rest(server, PAPER)
            busy, warm_megabytes = process_facts(server)
            time.sleep(10)
            idle = (process_facts(server)[0] - busy) / 10
            commands = side_by_side(
                {
                    "`elude --help`, s": lambda: subprocess.run([*ELUDE, "--help"], capture_output=True),
                    "`elude ls`, s": lambda: server.cli("ls"),
                }
            )
            with server.http.stream("GET", f"/api/runs/{server.submit(PAPER)}/stream") as viewer:
                lines = viewer.iter_lines()
                next(line for line in lines if line.startswith("id: ") and line != "id: 0")
                start = time.perf_counter()
                server.process.send_signal(2)
                server.process.wait()
                stop = time.perf_counter() - start
        fresh = [path for path in Path(cache).glob("kernels/*") if compiled.get(path) != path.stat().st_mtime_ns]
    return [
        ("peak memory in the paper's experiment, compiling, MB", cold_megabytes),
        ("the same at a second start, MB", warm_megabytes),
        (f"of {len(compiled)} kernel files, written again at a second start", len(fresh)),
        ("warm start to first answer, s", min(starts)),
        ("Ctrl-C to exit under a viewer, s", stop),
        ("idle, % of a core", 100 * idle),
        *commands.items(),
    ]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        print_table(
            (
                "iterations",
                "`elude.run`, s",
                "`elude.run` / kernel",
                "REST / `elude.run`",
                "gain from a second thread",
                "`elude run` adds, s",
            ),
            [interfaces(Path(folder), sequence(length), rounds) for length, rounds in ((40, 5), (1000, 2))],
        )
        print_table(("server and command line", "figure"), maintenance(Path(folder)))


if __name__ == "__main__":
    main()
