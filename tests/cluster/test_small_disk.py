"""A server on a real disk of 40 MB, in a mount namespace of its own."""

import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from tests.serving import Server, wait_for

MEGABYTE = 2**20
LARGE = {"problem": {"kind": "maze", "blocks": 1, "runs": 300_000, "max_moves": 100}}


@pytest.fixture
def disk(tmp_path):
    """The command that runs a program beside the disk, and the disk's folder as this process reaches it."""
    (folder := tmp_path / "data").mkdir()
    mounting = 'mount -t tmpfs -o size=40m disk "$0" && echo && read _'
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", mounting, folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline()
        inside = ("nsenter", "--user", "--mount", "--preserve-credentials", f"--target={holder.pid}")
        yield inside, Path(f"/proc/{holder.pid}/root{folder}")


def test_runs_that_filled_the_disk_can_be_deleted_even_after_a_restart(tmp_path, disk):
    def used():
        return sum(file.stat().st_size for file in folder.glob("elude.db*"))

    inside, folder = disk
    with Server(tmp_path, inside=inside, ELUDE_CONCURRENCY=1, ELUDE_SLICE_SECONDS=0.2) as server:
        kept = server.finish({"problem": LARGE["problem"] | {"runs": 100}})
        filling = [server.submit(LARGE | {"seed": seed}) for seed in range(6)]
        assert "disk" in server.wait(filling[-1], lambda run: run["waiting"])["waiting"]
        server.stop()
        with suppress(OSError), (folder / "somebody else's").open("wb", buffering=0) as file:
            while True:
                file.write(bytes(4096))
        server.start()
        assert [server.http.delete(f"/api/runs/{run_id}").status_code for run_id in filling] == [204] * 6
        wait_for(lambda: used() < 4 * MEGABYTE, 60, "the space to come back")
        assert server.finish(kept["spec"])["digest"] == kept["digest"]
        assert len(server.get(f"/api/runs/{kept['id']}/metrics")["iteration"]) == 100
    assert "Traceback" not in server.log.read_text()
