"""What an earlier version saved with `--out` must open whole in this one, with or without its plug-in."""

import json
import shutil

import pytest

import elude
from elude.core.errors import InputError
from elude.running.local import prepare
from elude_api.client import Client
from tests.formats.drift import Drift
from tests.formats.local_samples import HERE, SPECS, describe
from tests.serving import run_cli
from tests.toys import register

SAMPLES = {
    str(path.relative_to(HERE)): expected
    for file in sorted(HERE.glob("*/local/expected.json"))
    for name, expected in json.loads(file.read_text()).items()
    for path in (file.with_name(name), file.with_name(f"{name}.zip"))
    if path.exists()
}
OLD = HERE / "v1/local"


@pytest.mark.parametrize("with_plugin", [True, False])
@pytest.mark.parametrize("sample", SAMPLES)
def test_a_sample_opens_whole(sample, with_plugin, monkeypatch, tmp_path):
    if with_plugin:
        register(monkeypatch, Drift)
    result = elude.load_result(HERE / sample)
    assert describe(result) == SAMPLES[sample]
    assert result.plot().data
    assert describe(elude.load_result(result.export(tmp_path / "again.zip"))) == SAMPLES[sample]


def test_a_sweep_is_ranked_as_it_was_without_its_plugin():
    saved = json.loads((OLD / "plugin-sweep/sweep.json").read_text())["table"]
    means = [
        [row["measures"]["final"]["mean"] for row in table if row["n"]]
        for table in (saved, elude.load_result(OLD / "plugin-sweep").table)
    ]
    assert means[0] == pytest.approx(means[1])


def test_a_cell_that_failed_throughout_has_its_own_spec_where_the_plugin_is(monkeypatch):
    register(monkeypatch, Drift)
    sweep = elude.load_result(OLD / "plugin-sweep")
    assert sweep.result_of(sweep.members[4]).spec.to_dict() == prepare(SPECS["plugin-sweep"]).member(1, 2).to_dict()


def test_a_server_without_the_plugin_takes_every_sample(server):
    done = server.cli("import", *(HERE / sample for sample in SAMPLES))
    assert done.returncode == 0, done.stderr
    with Client(server.url, server.token) as client:
        assert [describe(client.result(item)) for item in done.stdout.split()] == list(SAMPLES.values())
        for item in set(done.stdout.split()):
            client.delete(item)


def test_the_files_of_0_2_0_can_be_named(tmp_path):
    run, sweep = SAMPLES["v1/local/run"], SAMPLES["v1/local/sweep"]
    named = {"run/result.npz": run, "sweep/sweep.json": sweep, "sweep/runs/cell-1-seed-1.npz": sweep["runs"][1]}
    for name, expected in named.items():
        assert describe(elude.load_result(OLD / name)) == expected
    archive = {"from_runs": [str(OLD / "run"), str(OLD / "sweep/runs/cell-1-seed-1.npz")]}
    assert len(prepare(SPECS["run"] | {"learner": {"archive": archive}}).learner_settings.archive.strategies) == 2

    (folder := shutil.copytree(OLD / "sweep", tmp_path / "sweep")).joinpath("sweep.json").unlink()
    assert run_cli("verify", folder).stdout.count("digests match") == 4


@pytest.mark.parametrize("new", ["run", "sweep"])
def test_new_results_replace_only_their_own_sort_in_a_folder_of_0_2_0(tmp_path, new):
    for name in ("run", "sweep"):
        shutil.copytree(OLD / name, tmp_path, dirs_exist_ok=True)
    expected = {name: SAMPLES[f"v1/local/{name}"] for name in ("run", "sweep")}
    expected[new] = describe(elude.run(SPECS[new] | {"name": "new"}, threads=1, out=tmp_path))
    files = {"run": "result.npz", "sweep": "sweep.json"}
    assert {name: describe(elude.load_result(tmp_path / file)) for name, file in files.items()} == expected
    member = elude.load_result(tmp_path / "runs/cell-0-seed-1.npz")
    assert describe(member) == expected["sweep"]["runs"][0]


def test_a_folder_of_0_2_0_that_was_mixed_up_is_refused(tmp_path):
    runs = shutil.copytree(OLD / "sweep", tmp_path / "sweep") / "runs"
    shutil.copy(runs / "cell-0-seed-1.npz", runs / "cell-0-seed-2.npz")
    with pytest.raises(InputError, match="written over"):
        elude.load_result(runs.parent)
    (runs.parent / "sweep.json").write_text(json.dumps(SPECS["sweep"]))
    with pytest.raises(InputError, match="does not describe"):
        elude.load_result(runs.parent)
