"""A server and workers as real processes, for tests and benchmarks."""

import os
import signal
import subprocess
from contextlib import suppress
from pathlib import Path
from unittest import mock

import elude
from elude import kinds
from tests.cluster import paced
from tests.serving import ELUDE, Server, environment, wait_for

PLUGIN = ("--plugin", paced.__file__)
QUICK = {"ELUDE_SLICE_SECONDS": 0.5, "ELUDE_LEASE_SECONDS": 2}
EVENTFUL = {"kind": "elude", "restart_every": 5}


def _read(path):
    """Nothing, if the process has ended."""
    with suppress(OSError):
        return path.read_text(errors="replace")
    return ""


def is_running(pid):
    return bool(_read(Path(f"/proc/{pid}/cmdline")))


def children_of(pid):
    return [int(path.name) for path in Path("/proc").glob("[0-9]*") if f"PPid:\t{pid}\n" in _read(path / "status")]


def family_of(pid):
    return [pid, *(member for child in children_of(pid) for member in family_of(child))]


def slots_of(process):
    """The process ids of a worker's or an embedded server's slots."""
    return [pid for pid in children_of(process.pid) if "elude_worker.child" in _read(Path(f"/proc/{pid}/cmdline"))]


class Worker:
    def __init__(self, log, *arguments, inside=(), **settings):
        self.log = log
        with log.open("w") as output:
            self.process = subprocess.Popen(
                [*inside, *ELUDE, "worker", *map(str, arguments)],
                env=environment(**settings),
                stdout=output,
                stderr=output,
                process_group=0,
            )

    @property
    def alive(self):
        return self.process.poll() is None

    def is_ready(self):
        assert self.alive, self.log.read_text()
        return "is ready" in self.log.read_text()

    def signal_all(self, number):
        for pid in [self.process.pid, *slots_of(self.process)]:
            with suppress(ProcessLookupError):
                os.kill(pid, number)

    def kill(self):
        if self.alive:
            self.signal_all(signal.SIGKILL)
        self.process.wait()


class Cluster:
    """`database_url` None means the default SQLite file. Every process is given `arguments`."""

    def __init__(self, folder, broker_url, database_url=None, arguments=PLUGIN, **settings):
        settings |= {"ELUDE_BROKER_URL": broker_url} | ({"ELUDE_DATABASE_URL": database_url} if database_url else {})
        self.folder, self.arguments = folder, arguments
        self.server = Server(folder, *arguments, **settings)
        self._started = []

    def __enter__(self):
        self.server.start()
        return self

    def __exit__(self, *_):
        for worker in self._started:
            worker.kill()
        self.server.stop()

    @property
    def workers(self):
        return [worker for worker in self._started if worker.alive]

    def add_worker(self, slots=1, arguments=None):
        log = self.folder / f"worker-{len(self._started)}.log"
        arguments = self.arguments if arguments is None else arguments
        self._started.append(Worker(log, "--concurrency", slots, *arguments, **self.server.settings))
        return self._started[-1]

    def scale(self, count, slots=1):
        """Stops or starts workers until there are `count`, all ready."""
        for worker in self.workers[count:]:
            worker.process.terminate()
            worker.process.wait(30)
        for _ in range(count - len(self.workers)):
            self.add_worker(slots)
        wait_for(lambda: all(worker.is_ready() for worker in self.workers), what="the workers")
        return self.workers

    def worker_that(self, matches):
        """The live worker whose entry in the roster matches, once there is one."""

        def find():
            pids = [entry["pid"] for entry in self.server.get("/api/workers")["workers"] if matches(entry)]
            return next((worker for worker in self.workers if worker.process.pid in pids), None)

        return wait_for(find, what="a worker")

    def holder_of(self, run_id):
        return self.worker_that(lambda entry: any(run["id"] == run_id for run in entry["runs"]))

    def slots(self):
        return [slot for worker in self.workers for slot in slots_of(worker.process)]

    def logs(self):
        return "".join(log.read_text() for log in sorted(self.folder.glob("*.log")))


def paced_spec(iterations=200, seed=1, fan_out="off", **settings):
    problem = {"kind": "paced", "iterations": iterations} | settings
    return {"seed": seed, "fan_out": fan_out, "problem": problem, "learner": EVENTFUL}


def undisturbed(spec):
    """The same run in this process, at full speed."""
    if spec["problem"]["kind"] == "paced":
        spec = spec | {"problem": {"kind": "paced", "iterations": spec["problem"]["iterations"]}}
    with mock.patch.dict(kinds.problems._added, paced=paced.Paced):
        return elude.run(spec)


def assert_undisturbed(server, run_id):
    """It finishes with the digest of an undisturbed run, and with each iteration and event stored once."""
    run = server.wait(run_id)
    assert run["status"] == "finished", run["error"]
    expected, metrics = undisturbed(run["spec"]), server.get(f"/api/runs/{run_id}/metrics", columns="best")
    assert run["digest"] == expected.digest
    assert metrics["iteration"] == list(range(1, expected.iteration + 1))
    assert metrics["best"] == expected.metrics["best"].tolist()
    assert server.get(f"/api/runs/{run_id}/events") == expected.events != []


class BrakedRun:
    """A run that crawls, for minutes if need be, until `finish` lets it go."""

    def __init__(self, server, folder, **settings):
        self.server, self.folder = server, folder
        folder.mkdir(exist_ok=True)
        (folder / "brake").touch()
        self.id = server.submit(paced_spec(folder=str(folder), **settings))

    def now(self):
        return self.server.get(f"/api/runs/{self.id}")

    def moves(self, by=1):
        """Waits until more iterations are stored than are now."""
        goal = self.now()["iteration"] + by
        run = self.server.wait(self.id, lambda run: run["iteration"] >= goal or run["status"] == "failed")
        assert run["status"] != "failed", run["error"]
        return self

    def slots(self):
        """The process ids of the slots that have evaluated any of it."""
        return {int(path.name.removeprefix("slot-")) for path in self.folder.glob("slot-*")}

    def finish(self):
        (self.folder / "brake").unlink()
        assert_undisturbed(self.server, self.id)
