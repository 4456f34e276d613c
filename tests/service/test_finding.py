"""Searching and sorting runs and sweeps by their labels."""

import elude
from elude_api.client import Client
from tests.specs import small_world


def test_names_sort_by_their_numbers_and_ids_are_found_by_their_start(server):
    names = ["Trial 0.25", "trial 0.5", "trial 2", "Trial 007", "trial 10", "trial 100"]
    ids = {name: server.submit(small_world(2) | {"name": name, "tags": ["numbered"]}) for name in sorted(names)}

    def found(**query):
        return [run["name"] for run in server.get("/api/runs", tag="numbered", sort="name", order="asc", **query)]

    assert found() == names
    assert found(search="TRIAL 1") == ["trial 10", "trial 100"]
    assert found(search=ids["trial 2"]) == found(search=ids["trial 2"][:8]) == ["trial 2"]
    assert found(search=ids["trial 2"][2:]) == []


def test_a_sweep_is_named_tagged_searched_and_exported(server, tmp_path):
    def found(**query):
        return [each["id"] for each in server.get("/api/sweeps", **query)]

    with Client(server.url, server.token) as client:
        sweep = client.submit(small_world(4) | {"name": "Draft", "tags": "tentative", "sweep": {"seeds": 1}})
        assert found(tag="Tentative") == [sweep]
        labels = {"name": "Größe 100%", "tags": ["kept, for now"], "notes": "for the appendix"}
        changed = client.call("PATCH", f"/api/sweeps/{sweep}", json=labels)
        assert (changed["name"], changed["tags"], changed["spec"]["notes"]) == tuple(labels.values())
        assert found(search="GRÖSSE appendix") == found(tag="kept, for now") == found(search=sweep) == [sweep]
        assert found(tag="tentative") == found(tag="kept") == found(search="gr%e") == []

        client.call("POST", f"/api/sweeps/{sweep}/seeds", json={"seeds": 1})
        client.wait(sweep)
        bundle = client.export(sweep, tmp_path / "sweep.zip")
        assert elude.load_result(bundle).spec.name == labels["name"]
        client.delete(sweep)
        client.import_bundle(bundle)
        assert found(tag="kept, for now") == [sweep]
        assert client.call("PATCH", f"/api/sweeps/{sweep}", json={"name": ""})["name"] == "sweep on world"
