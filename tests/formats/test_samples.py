"""What an earlier version stored must open whole in this one, and carry on."""

import json
import shutil

import pytest

from elude_api.client import Client
from tests.formats.samples import HERE, describe_run, describe_sweep
from tests.serving import Server


@pytest.mark.parametrize("form", ["database", "bundles"])
@pytest.mark.parametrize("version", sorted(file.parent.name for file in HERE.glob("*/expected.json")))
def test_stored_work_is_whole_and_carries_on(version, form, tmp_path):
    sample = HERE / version
    expected = json.loads((sample / "expected.json").read_text())
    if form == "database":
        (tmp_path / "data").mkdir()
        shutil.copy(sample / "elude.db", tmp_path / "data")
    with Server(tmp_path, ELUDE_CONCURRENCY=1) as server, Client(server.url, server.token) as client:
        if form == "bundles":
            for name in ("runs.zip", "sweep.zip"):
                client.import_bundle(sample / name)
        assert {run["id"]: describe_run(client, run["id"]) for run in client.runs()} == expected["runs"]
        assert {each["id"]: describe_sweep(client, each["id"]) for each in server.get("/api/sweeps")} == expected[
            "sweeps"
        ]
        (sweep,), run = server.get("/api/sweeps"), client.runs()[0]
        assert [each["id"] for each in server.get("/api/sweeps", search=sweep["name"].upper())] == [sweep["id"]]
        assert [each["id"] for each in client.runs(search=run["id"][:7])] == [run["id"]]
        assert client.runs(search=run["id"][1:]) == []
        names = [each["name"].lower() for each in client.runs(sort="name", order="asc")]
        assert names == sorted(names)
        ((paused, digest),) = expected["resumed"].items()
        client.resume(paused)
        assert client.wait(paused, timeout=100).digest == digest
