"""Kinds declare which settings may be given as a file or as earlier runs. All others are their own."""

import json
from pathlib import Path

import pytest

import elude
from elude.plugins import isolate, load_files
from elude.running.local import prepare
from elude_api.client import Client
from tests.serving import Server

PLUGIN = Path(__file__).with_name("referring.py")
OWN = {"kind": "namesake", "iterations": 10, "map_file": "a.txt", "from_runs": 2, "strategies": 3}
READER = {"kind": "reader", "words": [{"text_file": "a.txt"}]}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.txt").write_text(".F")
    Path("b.txt").write_text("..F")


def problems(spec):
    return [cell.stored(0)["problem"] for cell in prepare(spec).cells]


def test_a_plug_in_gets_its_own_settings_and_its_declared_references():
    load_files([PLUGIN])
    assert prepare({"problem": OWN}).to_dict()["problem"] == OWN
    earlier = elude.run({"problem": "reader"})
    problem = prepare({"problem": READER | {"starts": [[0.5]], "from_runs": [earlier]}}).to_dict()["problem"]
    assert (problem["words"], problem["starts"]) == ([{"text": ".F"}], [[0.5], earlier.strategies[10].tolist()])


@pytest.mark.parametrize(
    "sweep",
    [
        {"grid": {"problem.map_file": ["a.txt", "b.txt"]}},
        {"grid": {"problem": {"map_file": ["a.txt", "b.txt"]}}},
        {"grid": {"problem": [{"map_file": "a.txt"}, {"kind": "Maze", "map_file": "b.txt"}]}},
        {"variants": [{"problem.map_file": "a.txt"}, {"problem": {"map_file": "b.txt"}}]},
        {"random": {"samples": 40, "axes": {"problem.map_file": {"choices": ["a.txt", "b.txt"]}}}},
    ],
)
def test_files_are_read_in_every_part_of_a_sweep(sweep):
    assert sorted(each["map"] for each in problems({"seed": 1, "problem": "maze", "sweep": sweep})) == ["..F", ".F"]


def test_each_cell_goes_by_its_own_kind():
    load_files([PLUGIN])
    blocks = [{"kind": "maze", "map_file": "a.txt"}, OWN]
    maze, namesake = problems({"problem": "world", "sweep": {"grid": {"problem": blocks}}})
    assert (maze["map"], namesake) == (".F", OWN)
    grid = {"problem.words.0.text_file": ["a.txt", "b.txt"]}
    read = problems({"problem": {"kind": "reader", "words": [{}]}, "sweep": {"grid": grid}})
    assert [each["words"][0]["text"] for each in read] == [".F", "..F"]


def test_clients_read_files_without_the_plug_in_and_a_server_reads_none(tmp_path):
    Path("spec.json").write_text(json.dumps({"problem": READER}))
    with Server(tmp_path / "data", "--plugin", PLUGIN) as server, Client(server.url, server.token) as client:
        submitted = json.loads(server.cli("submit", tmp_path / "spec.json", "--json").stdout)
        for run_id in (submitted["id"], client.submit("spec.json")):
            assert server.get(f"/api/runs/{run_id}")["spec"]["problem"]["words"] == [{"text": ".F"}]
        assert server.get(f"/api/runs/{client.submit({'problem': OWN})}")["spec"]["problem"] == OWN

        earlier = server.wait(submitted["id"])["id"]
        later = server.submit({"problem": {"kind": "reader", "from_runs": [earlier]}})
        assert len(server.get(f"/api/runs/{later}")["spec"]["problem"]["starts"]) == 1

        named = {"kind": "reader", "words": [{"text_file": str(tmp_path / "a.txt")}]}
        refused = server.http.post("/api/runs", json={"problem": named})
        assert refused.status_code == 422
        assert "give the file's text as 'text'" in refused.text


def test_a_kind_in_a_child_process_still_says_what_is_overridden():
    isolate()
    problem = {"kind": "gym", "phases": [{"iterations": 1, "parameters": {"length": 1}}]}
    with pytest.raises(elude.SpecError, match="no effect"):
        prepare({"problem": problem, "sweep": {"grid": {"problem.parameters.length": [2, 3]}}})
