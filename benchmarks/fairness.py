"""How others fare while one user asks for too much: the time to free a slot, and to answer beside costly requests."""

import socket
import tempfile
import time
from contextlib import ExitStack, suppress
from datetime import datetime
from pathlib import Path

import orjson

from benchmarks.timing import print_table
from elude_worker.config import Config
from elude_worker.worker import open_database
from tests.cluster.harness import is_running, slots_of
from tests.cluster.test_freeing_slots import ENDLESS, TINY
from tests.load import large
from tests.load.crowding import SLOW_REPLAYS, ask
from tests.serving import Server, wait_for

IN_FLIGHT = 60
SECONDS = 8


def seconds_to_free(server, method, ending):
    """From the request until the only slot has stopped computing, and until it has claimed a run that waited."""
    run_id = server.submit(ENDLESS)
    server.wait(run_id, lambda run: run["status"] == "running")
    waiting = server.submit(TINY)
    time.sleep(2)
    (slot,), start = slots_of(server.process), time.time()
    server.http.request(method, f"/api/runs/{run_id}{ending}").raise_for_status()
    wait_for(lambda: not is_running(slot))
    return time.time() - start, datetime.fromisoformat(server.wait(waiting)["started"]).timestamp() - start


def read_some(connections):
    for connection in connections:
        with suppress(BlockingIOError):
            while connection.recv(2**20, socket.MSG_DONTWAIT):
                pass


def longest_waits(server, tokens, requests):
    """Those of /healthz and of the list of runs, while the tokens have made the requests by turns."""
    longest = {"/healthz": 0.0, "/api/runs": 0.0, "/": 0.0}
    with ExitStack() as stack:
        connections = [
            stack.enter_context(ask(server, tokens[number % len(tokens)], *request))
            for number, request in enumerate(requests)
        ]
        end = time.monotonic() + SECONDS
        while time.monotonic() < end:
            read_some(connections)
            for path in longest:
                start = time.perf_counter()
                server.http.get(path).raise_for_status()
                longest[path] = max(longest[path], time.perf_counter() - start)
    time.sleep(1)
    return longest.values()


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        server = Server(Path(folder), ELUDE_CONCURRENCY=1)
        database = open_database(Config(data=server.settings["ELUDE_DATA"]))
        long = large.add_run(database, large.iterations_for(100))
        large.add_large_specs(database, 100, 0)
        slow = large.add_run(database, 1000, **SLOW_REPLAYS)
        with server:
            server.finish(TINY)
            server.http.get("/")
            ways = {"cancel": ("POST", "/cancel"), "pause": ("POST", "/pause"), "delete": ("DELETE", "")}
            rows = [(name, *seconds_to_free(server, *way)) for name, way in ways.items()]
            print_table(("request", "until its work stops, s", "until the next run has the slot, s"), rows)

            names = [f"user{number}" for number in range(4)]
            tokens = [server.post("/api/tokens", {"name": name, "role": "member"})["token"] for name in names]
            numbers = range(IN_FLIGHT)
            heavy = [ENDLESS | {"learner": {"kind": "pso", "particles": 5000 + n}} for n in numbers]
            loads = {
                "replays": [(f"/api/runs/{slow}/replay?seed={n}",) for n in numbers],
                "estimates": [("/views/estimate", orjson.dumps(spec)) for spec in heavy],
                "reports": [(f"/api/runs/{long}/report.html",)] * IN_FLIGHT,
                "exports": [(f"/api/runs/{long}/{name}",) for name in ("bundle", "metrics.csv", "metrics")] * 20,
                "charts": [(f"/views/runs/{long}?width={500 + n}",) for n in numbers],
            }
            rows = ((name, *longest_waits(server, tokens, requests)) for name, requests in loads.items())
            print_table((f"{IN_FLIGHT} in flight", "/healthz, s", "/api/runs, s", "its page, s"), rows)


if __name__ == "__main__":
    main()
