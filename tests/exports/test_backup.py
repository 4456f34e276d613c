"""The steps of docs/data.md, taken while a run is under way."""

import stat
import subprocess

import httpx

import elude
from tests.servers import program
from tests.serving import Server
from tests.specs import endless_world


def busy(server):
    """Returns a link to a run that has made progress and is still going."""
    run_id = server.submit(endless_world())
    server.wait(run_id, until=lambda run: run["iteration"])
    return server.post("/api/shares", {"run": run_id})


def check_restored(server, link):
    run_id = link["run"]
    assert httpx.get(f"{server.url}/{link['path']}", timeout=120).status_code == 200
    restored_at = server.get(f"/api/runs/{run_id}")["iteration"]
    server.wait(run_id, until=lambda run: run["iteration"] > restored_at)
    server.post(f"/api/runs/{run_id}/pause")
    best = server.get(f"/api/runs/{run_id}/metrics", columns="best", until=restored_at + 1)["best"]
    spec = endless_world()
    spec["problem"]["phases"] = [{"tasks": ["grazing"], "iterations": len(best)}]
    assert best == elude.run(spec).metrics["best"].tolist()


SMALL = {"ELUDE_CONCURRENCY": 1, "ELUDE_LEASE_SECONDS": 1.5}


def test_sqlite(tmp_path):
    with Server(tmp_path / "first", **SMALL) as first:
        link = busy(first)
        assert first.cli("backup", tmp_path / "copy").returncode == 0
        first.post(f"/api/runs/{link['run']}/cancel")
        assert "in use" in first.cli("backup", tmp_path / "copy").stderr
    assert stat.S_IMODE((tmp_path / "copy").stat().st_mode) == 0o700
    with Server(tmp_path / "second", ELUDE_DATA=tmp_path / "copy", **SMALL) as second:
        assert second.token == first.token
        check_restored(second, link)


def test_postgres(postgres, tmp_path):
    old, new, dump = postgres.new_database(), postgres.new_database(), tmp_path / "elude.dump"
    with Server(tmp_path / "first", ELUDE_DATABASE_URL=old, **SMALL) as first:
        link = busy(first)
        subprocess.run([program("pg_dump"), "--format=custom", "--file", dump, old], check=True)
    subprocess.run([program("pg_restore"), "--no-owner", "--dbname", new, dump], check=True)
    with Server(tmp_path / "second", ELUDE_DATABASE_URL=new, ELUDE_TOKEN=first.token, **SMALL) as second:
        check_restored(second, link)
