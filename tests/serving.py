"""Real `elude` processes for tests and benchmarks."""

import os
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx

PATH = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
"""A shell finds `elude` on it."""
ELUDE = (sys.executable, "-m", "elude_cli")


def wait_for(condition, seconds=120, what="the condition"):
    """The first true value of `condition()`."""
    start = time.monotonic()
    while not (value := condition()):
        if (waited := time.monotonic() - start) > seconds:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(min(max(0.02, waited / 20), 0.1))  # asking takes processor time from what is waited for
    return value


def environment(**settings):
    """This process's environment without its ELUDE_ settings, but for the kernel cache, and with `settings`."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("ELUDE_") or name == "ELUDE_CACHE"}
    return kept | {"PATH": PATH} | {name: str(value) for name, value in settings.items()}


def run_cli(*arguments, cwd=None, **settings):
    command = [*ELUDE, *map(str, arguments)]
    return subprocess.run(command, env=environment(**settings), cwd=cwd, capture_output=True, text=True, timeout=240)


class Server:
    """`elude serve` on a free port, with its data in `folder`. `http` is a client that holds the owner's token."""

    def __init__(self, folder, *arguments, inside=(), **settings):
        """`inside` is a command that runs the server, as in a namespace."""
        self.inside = inside
        self.folder, self.arguments = folder, tuple(map(str, arguments))
        self.settings = {"ELUDE_DATA": folder / "data"} | settings
        self.log = folder / "server.log"
        self.port = 0

    def start(self):
        """Starts it, on the same port as before if it ran before."""
        command = [*self.inside, *ELUDE, "serve", "--no-browser", "--port", str(self.port), *self.arguments]
        self.folder.mkdir(parents=True, exist_ok=True)
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                command, env=environment(**self.settings), stdout=log, stderr=log, process_group=0
            )
        found = wait_for(self._printed_link, what="the server's link")
        self.url, self.port, self.token = found[1], int(found[2]), found[4] or self.settings["ELUDE_TOKEN"]
        self.link = f"{self.url}{found[3]}?token={self.token}"
        self.http = httpx.Client(base_url=self.url, headers={"Authorization": f"Bearer {self.token}"}, timeout=120)
        self.http.get("/healthz").raise_for_status()
        return self

    def _printed_link(self):
        assert self.process.poll() is None, self.log.read_text()
        return re.search(r"    (http://[\w.]+:(\d+))(/[\w/]*)(?:\?token=(\S+))?\n", self.log.read_text())

    def stop(self, how=signal.SIGINT):
        """Signals the server, waits for it and returns its exit status."""
        self.process.send_signal(how)
        try:
            return self.process.wait(30)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.http.close()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    def cli(self, *arguments, **settings):
        return run_cli(*arguments, **self.settings | settings)

    def get(self, path, **query):
        return self.http.get(path, params=query).raise_for_status().json()

    def post(self, path, body=None, afresh=True):
        """What is submitted gets computed, whatever the server has finished before, unless `afresh` is false."""
        submits = path in {"/api/runs", "/api/sweeps"}
        response = self.http.post(path, json=body, params={"afresh": True} if submits and afresh else None)
        assert response.is_success, response.text
        return response.json()

    def submit(self, spec):
        return self.post("/api/runs", spec)["id"]

    def wait(self, run_id, until=lambda run: run["status"] not in {"queued", "running"}, seconds=120):
        """The run, once `until` holds for it: by default, once it has stopped."""
        return wait_for(
            lambda: run if until(run := self.get(f"/api/runs/{run_id}")) else None, seconds, f"run {run_id}"
        )

    def finish(self, spec):
        run = self.wait(self.submit(spec))
        assert run["status"] == "finished", run["error"]
        return run
