import html
import io
import json
import secrets
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import elude
from elude.core.state import pack, unpack
from elude.results.bundles.container import BadBundle
from elude_api.client import Client
from elude_store.errors import Conflict
from elude_store.records import StoredRun
from tests.bundling import bundle_of, changed, files_in, new_store, packed, rows_in, take_up
from tests.serving import Server, run_cli
from tests.specs import small_world


@pytest.fixture(scope="module")
def sweep_bundle(server, sweep_id):
    return server.http.get(f"/api/sweeps/{sweep_id}/bundle").content


@pytest.fixture
def store(tmp_path):
    return new_store(f"sqlite:///{tmp_path}/elude.db")


@pytest.fixture(scope="module")
def unfinished(server, client, tmp_path_factory):
    """A bundle taken while its run was under way, and the digest at which that run ended."""
    for iterations in (2500, 10_000, 40_000):  # on a fast machine a short run may end too soon
        run_id = server.submit(small_world(iterations))
        server.wait(run_id, until=lambda run: run["iteration"])
        file = client.export(run_id, tmp_path_factory.mktemp("unfinished") / "run.zip")
        if json.loads(files_in(file.read_bytes())[f"runs/{run_id}/run.json"])["status"] == "running":
            break
    return run_id, file, client.wait(run_id).digest


def test_everything_moves_to_another_server(server, client, remote, sweep_id, unfinished, database_url, tmp_path):
    moving_id, moving_file, digest = unfinished
    files = [client.export(item, tmp_path / f"{item}.zip") for item in (remote.id, sweep_id)] + [moving_file]
    with Server(tmp_path / "other", ELUDE_DATABASE_URL=database_url, ELUDE_CONCURRENCY=1) as other:
        imported = other.cli("import", *files, *files)
        assert imported.stdout.split() == [remote.id, sweep_id, moving_id] * 2, imported.stderr
        assert imported.stderr.count(": 0 added") == 3
        assert len(other.get("/api/runs")) == 1 + 6 + 1

        paths = [f"/api/runs/{remote.id}/{part}".rstrip("/") for part in ("", "metrics", "events", "replay")]
        paths += [f"/api/sweeps/{sweep_id}", f"/api/sweeps/{sweep_id}/curves", f"/api/runs?search={remote.id}"]
        for path in paths:
            assert other.http.get(path).json() == server.http.get(path).json()
        assert files_in(other.http.get(f"/api/runs/{remote.id}/bundle").content) == files_in(files[0].read_bytes())

        arrived = other.get(f"/api/runs/{moving_id}")
        assert (arrived["status"], 0 < arrived["iteration"] < arrived["iterations"]) == ("paused", True)
        with Client(other.url, other.token) as there:
            there.resume(moving_id)
            assert there.wait(moving_id).digest == digest
            assert there.import_bundle(moving_file)["added"] == 0
            there.extend(remote.id, 10)
            assert there.wait(remote.id).digest == elude.run(remote.spec.extended(10)).digest
            other.post(f"/api/sweeps/{sweep_id}/seeds", {"seeds": 1})
            assert [row["n"] for row in there.wait(sweep_id).table] == [4, 4]


@pytest.mark.parametrize(
    "spec",
    [
        {"problem": {"kind": "maze", "blocks": 2, "runs": 5}, "learner": {"kind": "classifier", "case": "3z"}},
        {"problem": {"kind": "moving-peaks", "environments": 2, "change_every": 300}},
        small_world(learner={"kind": "recall"}),
    ],
    ids=["maze", "peaks", "recall"],
)
def test_other_kinds_arrive_whole(store, spec):
    result = elude.run(spec | {"seed": 1}, threads=1)
    run = StoredRun.get(store, take_up(store, bundle_of(result)).runs[0])
    assert (run.row.digest, run.summary, [*run.events]) == (result.digest, result.summary, result.events)
    assert pack(run.state) == pack(result.state)


def test_two_imports_at_once_make_no_duplicate(sweep_bundle, database_url):
    database = new_store(database_url)
    with ThreadPoolExecutor(2) as pool:
        assert sorted(pool.map(lambda _: take_up(database, sweep_bundle).added, range(2))) == [0, 6]
    database.engine.dispose()


def test_what_the_store_lacks_is_never_dropped_in_silence(server, store, unfinished, sweep_id, sweep_bundle):
    run_id, earlier, _ = unfinished
    take_up(store, earlier.read_bytes())
    with pytest.raises(Conflict, match=f"the bundle has .*; delete {run_id}"):
        take_up(store, server.http.get(f"/api/runs/{run_id}/bundle").content)

    last_member = server.get(f"/api/sweeps/{sweep_id}")["runs"][-1]
    take_up(store, server.http.get(f"/api/runs/{last_member}/bundle").content)
    before = rows_in(store)
    with pytest.raises(Conflict, match="without its sweep"):
        take_up(store, sweep_bundle)
    assert rows_in(store) == before


def _compressed(checkpoint):
    return packed(files_in(checkpoint), zipfile.ZIP_DEFLATED)


def _with_another_seed(text):
    facts = json.loads(text)
    return json.dumps(facts | {"spec": facts["spec"] | {"seed": 99}})


DAMAGE = {
    "cut short": lambda bundle: bundle[:-30],
    "not a bundle": lambda _: packed({"notes.txt": "hello"}),
    "upgrade elude": lambda bundle: changed(bundle, "bundle.json", {"version": 3}),
    "is missing": lambda bundle: changed(bundle, "events.jsonl", None),
    "its digest": lambda bundle: changed(bundle, "metrics.npy", lambda data: data[:-8] + np.float64(7).tobytes()),
    "not the array": lambda bundle: changed(bundle, "strategies.npy", lambda data: data[:-8]),
    "event 1 ": lambda bundle: changed(bundle, "events.jsonl", lambda data: data.partition(b"\n")[2]),
    "is compressed": lambda bundle: changed(bundle, "checkpoint.npz", _compressed),
    "other metrics": lambda b: changed(b, "checkpoint.npz", lambda data: pack(unpack(data) | {"iteration": 3})),
    "fit its own spec": lambda b: changed(b, "checkpoint.npz", lambda data: pack(unpack(data) | {"learner": {}})),
    "a kind is missing": lambda bundle: changed(bundle, "run.json", {"spec": {"seed": 1, "problem": "unheard-of"}}),
    "not those of its sweep": lambda bundle: changed(bundle, "run.json", _with_another_seed),
    "other than deflate": lambda bundle: packed(files_in(bundle), zipfile.ZIP_BZIP2),
    "CRC": lambda bundle: packed(files_in(bundle)).replace(b"phase_change", b"phase_chanGe"),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_damaged_bundle_stores_nothing(store, sweep_bundle, cause):
    with pytest.raises(BadBundle, match=cause):
        take_up(store, DAMAGE[cause](sweep_bundle))
    assert rows_in(store) == 0


def test_a_bundle_survives_being_unpacked_and_packed_again(store, sweep_bundle):
    extras = {"runs/": "", ".DS_Store": "x", "__MACOSX/._bundle.json": "x"}
    assert take_up(store, packed(extras | dict(reversed(files_in(sweep_bundle).items())))).added == 6


def test_a_bundle_that_a_browser_unpacked_is_still_one(server, client, store, remote, tmp_path):
    with zipfile.ZipFile(client.export(remote.id, tmp_path / "run.zip")) as archive:
        archive.extractall(folder := tmp_path / "my run")
    assert server.cli("import", folder).stdout.split() == [remote.id]
    assert "digests match" in run_cli("verify", folder).stdout
    again = Path(shutil.make_archive(tmp_path / "again", "zip", tmp_path, folder.name))
    assert take_up(store, again.read_bytes()).added == 1


@pytest.mark.parametrize("learner", ["elude", "pso", "mqso", "recall", "race"])
def test_a_checkpoint_of_other_shapes_is_refused(store, learner):
    problem = {"kind": "moving-peaks", "environments": 2, "change_every": 600}
    result, narrower = (
        elude.run({"seed": 1, "problem": problem | {"dimensions": dimensions}, "learner": learner}, threads=1)
        for dimensions in (5, 4)
    )
    bundle, forged = bundle_of(result), pack(result.state | {"learner": narrower.state["learner"]})
    with pytest.raises(BadBundle, match=r"checkpoint\.learner\..* of shape"):
        take_up(store, changed(bundle, "checkpoint.npz", lambda _: forged))
    assert take_up(store, bundle).added == 1


def test_numpy_opens_a_bundle(server, remote):
    with np.load(io.BytesIO(server.http.get(f"/api/runs/{remote.id}/bundle").content)) as bundle:
        columns = json.loads(bundle[f"runs/{remote.id}/run.json"])["columns"]
        assert bundle[f"runs/{remote.id}/metrics"][:, columns.index("best")].tolist() == remote.metrics["best"].tolist()


def test_only_an_owner_imports_under_other_names(server, client):
    member = server.post("/api/tokens", {"name": secrets.token_hex(4)})
    run_id = client.run(small_world(10)).id
    bundle = changed(server.http.get(f"/api/runs/{run_id}/bundle").content, "run.json", {"owner": "another lab"})
    for token, submitter in ((member["token"], member["name"]), (server.token, "another lab")):
        client.delete(run_id)
        server.http.post("/api/bundles", content=bundle, headers={"Authorization": f"Bearer {token}"})
        assert server.get(f"/api/runs/{run_id}")["owner"] == submitter


def test_a_local_result_can_be_imported_once(server, tmp_path):
    result = elude.run(small_world(20, seed=77), out=tmp_path)
    first, second = server.cli("import", tmp_path, tmp_path).stdout.split()
    assert (first, server.get(f"/api/runs/{first}")["digest"]) == (second, result.digest)


def test_a_local_sweep_becomes_a_sweep_on_a_server(server, client, tmp_path):
    local = elude.run(small_world(10) | {"sweep": {"grid": {"learner.inertia": [0.3, 1]}, "seeds": 2}}, out=tmp_path)
    assert run_cli("export", tmp_path, "--out", tmp_path / "sweep.zip").returncode == 0
    first, again = (client.import_bundle(file) for file in (tmp_path / "sweep.zip", local.export(tmp_path / "2.zip")))
    assert (first["added"], again["added"]) == (4, 0)
    assert server.get(f"/api/sweeps/{first['sweep']}")["table"] == local.table
    assert run_cli("export", tmp_path / "sweep.zip", "--out", tmp_path / "sweep.html").returncode == 0
    assert html.escape(local.verdict) in (tmp_path / "sweep.html").read_text()


def test_verify_agrees_with_true_results(server, sweep_id, unfinished, tmp_path):
    whole, part = server.cli("verify", sweep_id), run_cli("verify", unfinished[1], ELUDE_DATA=tmp_path)
    assert (whole.returncode, whole.stdout.count("digests match"), "\x1b" in whole.stdout) == (0, 6, False)
    assert (part.returncode, "only its first" in part.stdout) == (0, True)


def test_verify_says_what_differs(local, tmp_path):
    best = local.metrics["best"].copy()
    best[41] = np.nextafter(best[41], 9)
    other = elude.Result(local.spec, local.metrics | {"best": best}, local.events, {}, local.state)
    other.engine_version, other.platform = 0, "plan9-mips"
    found = run_cli("verify", other.export(tmp_path / "other.zip"))
    assert found.returncode == 1
    for words in ("DIFFER", "iteration 42, in best", "version 0 of the engine", "platform differs", "plan9-mips"):
        assert words in found.stdout
    assert (bool(local.verify()), local.verify().notes) == (True, [])
