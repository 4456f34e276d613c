"""Stores and bundles as each format was first written. Later versions must read them, so never write one again.

When the database or the bundle gets a new format, add a folder beside the others with
`python -m tests.formats.samples NAME`.
"""

import hashlib
import json
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import elude
from elude_api.client import Client
from elude_store.database import Database
from elude_store.scheduling import control
from tests.serving import Server
from tests.specs import small_world

HERE = Path(__file__).parent
LABELS = {"name": "Élan, 放牧", "tags": ["pilot"], "notes": "Two\nlines"}
MAZE = {"seed": 3, "problem": {"kind": "maze", "blocks": 4, "runs": 12}, "learner": {"kind": "classifier"}}
ARCHIVE = {"store_every": 7, "threshold": 0.1}
FEW_PARTICLES = {"kind": "elude", "particles": 4, "sub_swarms": 2, "restart_every": 5, "archive": ARCHIVE}
WORLD, TO_PAUSE = small_world(30, 1, FEW_PARTICLES) | LABELS, small_world(24, 2, FEW_PARTICLES)
SWEEP = small_world(10, 1, FEW_PARTICLES) | {"sweep": {"grid": {"learner.restart_every": [3, 6]}, "seeds": 2}}


def _hash(content):
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def describe_run(client, run_id):
    """What a user would miss if it were lost or misread."""
    run, result = client.call("GET", f"/api/runs/{run_id}"), client.run_result(run_id)
    replay = client.call("GET", f"/api/runs/{run_id}/replay")
    moves = [each["agents"] for each in replay["frames"]] if replay["type"] == "world" else replay["episodes"]
    return {
        name: run[name] for name in (*LABELS, "owner", "created", "status", "iteration", "iterations", "digest")
    } | {
        "metrics": result.digest,
        "events": [len(result.events), _hash(result.events)],
        "strategies": [len(result.strategies), _hash({n: w.tolist() for n, w in result.strategies.items()})],
        "replay": [len(moves), _hash(moves)],
    }


def describe_sweep(client, sweep_id):
    sweep = client.call("GET", f"/api/sweeps/{sweep_id}")
    cells = [[row["label"], row["n"]] for row in sweep["table"]]
    return {"status": sweep["status"], "runs": sweep["runs"], "cells": cells}


def write(folder, scratch):
    server = Server(scratch, ELUDE_CONCURRENCY=1)
    with server, Client(server.url, server.token) as client:
        lone = [client.run(spec).id for spec in (WORLD, MAZE, TO_PAUSE)]
        client.wait(sweep_id := client.submit(SWEEP))

    # With no worker about, the run stands at a known iteration.
    paused, file = lone[-1], scratch / "data" / "elude.db"
    database = Database(f"sqlite:///{file}")
    with database.write() as connection:
        control.extend(connection, paused, 6, [{"tasks": ["grazing"], "iterations": 10}])
        control.apply(connection, "pause", paused)
    database.engine.dispose()

    folder.mkdir()
    with server, Client(server.url, server.token) as client:
        client.export(lone, folder / "runs.zip")
        client.export(sweep_id, folder / "sweep.zip")
        expected = {
            "runs": {run["id"]: describe_run(client, run["id"]) for run in client.runs()},
            "sweeps": {sweep_id: describe_sweep(client, sweep_id)},
            "resumed": {paused: elude.run(client.run_result(paused).spec).digest},
        }
    (folder / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")
    with closing(sqlite3.connect(file, isolation_level=None)) as connection:
        connection.execute("DELETE FROM workers")  # they name the machine
        connection.execute("VACUUM INTO ?", [str(folder / "elude.db")])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        write(HERE / sys.argv[1], Path(temporary))
