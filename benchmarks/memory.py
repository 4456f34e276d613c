"""The server's memory for each page and download of very large runs, with every process under a cap of 1 GB."""

import resource
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.cluster_tools import megabytes
from benchmarks.timing import print_table
from elude_worker.config import Config
from elude_worker.worker import open_database
from tests.cluster.harness import family_of, slots_of
from tests.load import large
from tests.serving import Server

CAP = 10**9
PAGES = ("/runs/ID", "/views/runs/ID", "/views/runs/ID?first=50&last=1900000", "/views/compare?runs=ID", "/")
REQUESTS = {
    "Pages and their charts": PAGES,
    "Report and replay": ("/api/runs/ID/report.html", "/api/runs/ID/replay"),
    "Bundle": ("/api/runs/ID/bundle",),
    "Stream": ("/api/runs/ID/stream",),
}
OWN_REQUESTS = {
    "metrics": ("/metrics", "/metrics?max_points=500", "/metrics.csv", "/metrics.parquet", "/strategies.npz"),
    "events": ("/events", "/events.csv", "/events.parquet"),
}


def peak_during(pids, work):
    """The seconds that `work` takes, and the sum of the processes' peaks meanwhile, in MB."""
    for pid in pids():
        Path(f"/proc/{pid}/clear_refs").write_text("5")
    start = time.perf_counter()
    work()
    return time.perf_counter() - start, round(sum(megabytes(pid, "VmHWM") for pid in pids()))


def fetch(server, paths):
    for path in paths:
        with server.http.stream("GET", path, timeout=900) as response:
            response.raise_for_status()
            for _ in response.iter_raw():
                pass


def measure(fill, requests):
    with tempfile.TemporaryDirectory() as folder:
        server = Server(Path(folder), ELUDE_CONCURRENCY=1)
        run_id = fill(open_database(Config(data=server.settings["ELUDE_DATA"])))
        with server:
            for pid in family_of(server.process.pid):
                resource.prlimit(pid, resource.RLIMIT_DATA, (CAP, CAP))

            def finish():
                server.post(f"/api/runs/{run_id}/resume")
                assert server.wait(run_id, seconds=900)["status"] == "finished"

            def serving():
                return set(family_of(server.process.pid)) - set(slots_of(server.process))

            if run_id:
                yield "The slot's last step", *peak_during(lambda: slots_of(server.process), finish)
            for name, paths in requests.items():
                own = [path.replace("ID", run_id or "") for path in paths]
                yield name, *peak_during(serving, lambda own=own: fetch(server, own))


def cases(size):
    def with_events(count, weights):
        return lambda database: large.add_run(database, 45_000, large.archive_events(count, 45_000, weights))

    metrics, events = (
        {"Downloads": [f"/api/runs/ID{path}" for path in paths]} | REQUESTS for paths in OWN_REQUESTS.values()
    )
    yield "metrics", lambda database: large.add_run(database, large.iterations_for(size)), metrics
    yield "events of 1,000 weights", with_events(size * 103, 1000), events
    yield "events of 5 weights", with_events(size * 7600, 5), events
    lists = {"Lists": ("/api/runs?limit=10000", "/api/runs", "/", "/workers")}
    yield f"{size * 25:,} specs of 40 kB", lambda database: large.add_large_specs(database, size * 25, 2100), lists


def main() -> None:
    for size in map(int, sys.argv[1:] or (40, 400)):
        for name, fill, requests in cases(size):
            print_table((f"{size} MB: {name}", "seconds", "peak, MB"), measure(fill, requests))


if __name__ == "__main__":
    main()
