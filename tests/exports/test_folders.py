"""The folder that `--out` fills is an unpacked bundle."""

import csv
import gc
import json
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import elude
from elude.core.errors import EludeError, InputError, SpecError
from elude.results.bundles.format import RUN_FILES
from elude.running.local import prepare
from elude.statistics.grouping import group_runs
from elude.statistics.table import analyse
from tests.bundling import files_in, new_store, packed, take_up
from tests.formats.drift import Drift
from tests.formats.local_samples import DRIFT, describe
from tests.specs import small_world
from tests.toys import register

RUN = small_world(20)
SWEEP = RUN | {"sweep": {"grid": {"learner.inertia": [0.5, 1]}, "seeds": 2}}
OTHER_SWEEP = RUN | {"sweep": {"grid": {"learner.inertia": [0.1]}, "seeds": 3}}


def run(spec, out=None, **options):
    return elude.run(spec, threads=1, out=out, **options)


def files_under(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_run_is_saved_whole_with_files_for_other_programs(tmp_path):
    result = run(RUN, tmp_path)
    loaded = elude.load_result(tmp_path)
    assert (describe(loaded), loaded.to_dict()) == (describe(result), result.to_dict())
    assert json.loads((tmp_path / "run.json").read_text()) == result.to_dict()
    assert json.loads((tmp_path / "events.json").read_text()) == result.events
    with (tmp_path / "metrics.csv").open() as file:
        assert [float(row["best"]) for row in csv.DictReader(file)] == result.metrics["best"].tolist()


def test_a_sweep_is_saved_whole_with_files_for_other_programs(tmp_path):
    result = run(SWEEP, tmp_path)
    loaded = elude.load_result(tmp_path)
    assert (describe(loaded), loaded.to_dict(), loaded.curves()) == (
        describe(result),
        result.to_dict(),
        result.curves(),
    )
    assert json.loads((tmp_path / "sweep.json").read_text()) == json.loads(json.dumps(result.to_dict()))
    assert loaded.export(tmp_path / "again.csv").read_bytes() == (tmp_path / "table.csv").read_bytes()
    assert describe(run(loaded.spec)) == describe(result)

    third = result.members[2]
    alone = shutil.copytree(tmp_path / "runs" / third.saved_as, tmp_path / "copy")
    for path in (alone, tmp_path / "runs" / third.saved_as, tmp_path / "runs/cell-0-seed-2"):
        assert elude.load_result(path).digest == third.digest
    with pytest.raises(SpecError, match="holds a sweep"):
        prepare(RUN | {"learner": {"archive": {"from_runs": [str(tmp_path)]}}})


@pytest.mark.parametrize("path", ["{}".format, "study/out/{}".format, lambda name: f"out/{name}".replace("/", "\\")])
def test_a_zipped_folder_is_a_bundle(tmp_path, path):
    sweep, single = run(SWEEP, tmp_path / "out"), run(RUN, tmp_path / "out")
    zipped = packed({path(name): content for name, content in files_under(tmp_path / "out").items()})
    imported = take_up(store := new_store(f"sqlite:///{tmp_path}/elude.db"), zipped)
    assert (imported.added, imported.sweep[0]) == (5, "s")
    assert [take_up(store, b"".join(each.encoded("bundle"))).added for each in (sweep, single)] == [0, 0]


def test_a_folder_is_imported_as_a_sweep_that_can_take_more_seeds(server, client, tmp_path):
    local = run(SWEEP, tmp_path)
    (sweep_id,) = server.cli("import", tmp_path).stdout.split()
    assert server.get(f"/api/sweeps/{sweep_id}")["table"] == local.table
    server.post(f"/api/sweeps/{sweep_id}/seeds", {"seeds": 1})
    assert client.wait(sweep_id).table == run(SWEEP | {"sweep": SWEEP["sweep"] | {"seeds": 3}}).table


def test_later_work_deletes_nothing(tmp_path):
    first, single = run(SWEEP, tmp_path), run(small_world(22), tmp_path)
    (listing,) = tmp_path.glob("sweeps/*")
    second, _ = run(OTHER_SWEEP, tmp_path), run(small_world(24), tmp_path)
    assert describe(elude.load_result(tmp_path / "sweep.json")) == describe(second)
    assert describe(elude.load_result(listing)) == describe(first) == describe(run(SWEEP))
    assert single.digest in [elude.load_result(path).digest for path in tmp_path.glob("runs/*")]


@pytest.mark.parametrize("spec", [RUN, SWEEP], ids=["run", "sweep"])
@pytest.mark.parametrize("file", RUN_FILES)
def test_a_run_that_a_power_cut_left_short_is_computed_again(tmp_path, spec, file):
    before = describe(run(spec, tmp_path))
    next(tmp_path.glob(f"runs/*/{file}")).write_bytes(b"")
    assert describe(run(spec, tmp_path)) == describe(elude.load_result(tmp_path)) == before
    assert len(list(tmp_path.glob("replaced/*"))) == 1


@pytest.mark.parametrize(("first", "second"), [(RUN, small_world(22)), (SWEEP, OTHER_SWEEP)], ids=["run", "sweep"])
def test_a_disk_that_fails_at_any_moment_harms_no_earlier_result(tmp_path, monkeypatch, first, second):
    run(first, tmp_path)
    before, waits = files_under(tmp_path / "runs"), []

    def fail_once_more_than_before(_):
        waits[-1] += 1
        if waits[-1] == len(waits):
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", fail_once_more_than_before)
    for _ in range(3):
        waits.append(0)
        with pytest.raises(EludeError, match="No space left"):
            run(second, tmp_path)
        assert files_under(tmp_path / "runs").items() >= before.items()
        assert elude.load_result(tmp_path).to_dict()
    monkeypatch.undo()
    assert describe(run(second, tmp_path)) == describe(elude.load_result(tmp_path)) == describe(run(second))
    assert not list(tmp_path.rglob("*.part"))


def test_another_programs_file_is_not_written_over(tmp_path):
    (tmp_path / "sweep.json").write_text(json.dumps(SWEEP))
    with pytest.raises(InputError, match=r"sweep\.json would be written over"):
        run(tmp_path / "sweep.json", tmp_path)


def test_a_folder_with_a_run_and_a_sweep_asks_which_is_meant(tmp_path):
    run(small_world(22), tmp_path)
    sweep, single = run(SWEEP, tmp_path), run(RUN, tmp_path)
    with pytest.raises(InputError, match="holds both a run and a sweep"):
        elude.load_result(tmp_path)
    assert elude.load_result(tmp_path / "run.json").digest == single.digest
    assert elude.load_result(tmp_path / "sweep.json").to_dict() == sweep.to_dict()
    assert len(list(tmp_path.glob("runs/*"))) == 5


def test_a_folder_with_another_bundle_is_refused_before_any_work(server, remote, tmp_path):
    exported = files_in(server.http.get(f"/api/runs/{remote.id}/bundle").content)["bundle.json"]
    for content in (exported, b'{"format": "elude-bundle", "version": 99}', b"mine"):
        (tmp_path / "bundle.json").write_bytes(content)
        with pytest.raises(InputError, match="name another folder"):
            run(RUN, tmp_path, watch=pytest.fail)


def test_a_fault_in_a_plugins_summary_loses_no_run(tmp_path, monkeypatch):
    register(monkeypatch, Drift)
    with monkeypatch.context() as faulty, pytest.raises(ZeroDivisionError):
        faulty.setattr(Drift, "summarize", lambda *_: 1 / 0)
        run(DRIFT, tmp_path)
    assert elude.load_result(next(tmp_path.glob("runs/*"))).summary == run(DRIFT).summary


@pytest.mark.parametrize("change", ["gone", "renamed"])
def test_results_are_read_and_compared_whatever_became_of_their_plugin(tmp_path, monkeypatch, change):
    class Renamed(Drift):
        class Settings(elude.Settings):
            pace: float = 0.1

    def shown():
        sweep, single = (elude.load_result(tmp_path / name) for name in ("sweep.json", "run.json"))
        assert all(result.export(tmp_path / "report.html").stat().st_size for result in (sweep, single))
        compared = analyse(group_runs([single, *sweep.runs]))
        return sweep.to_dict(), sweep.curves(), single.to_dict(), single.plot().to_json(), compared["verdict"]

    with monkeypatch.context() as at_first:
        register(at_first, Drift)
        for spec in (DRIFT, DRIFT | {"sweep": {"grid": {"problem.speed": [0.1, 0.2]}, "seeds": 2}}):
            run(spec, tmp_path)
        before = shown()
    if change == "renamed":
        register(monkeypatch, Renamed)
    assert shown() == before


def test_temporary_files_last_as_long_as_any_part_of_the_result(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    runs = run(SWEEP).runs
    gc.collect()
    assert runs[-1].spec.seed == 2
    del runs
    gc.collect()
    assert not any(tmp_path.iterdir())


PICKLING = """
import pickle, sys, elude
from tests.formats.local_samples import PLUGIN, SPECS, describe, load_files

load_files([PLUGIN])
results = [elude.run(SPECS[name], threads=1) for name in ("plugin-run", "plugin-sweep")]
sys.stdout.buffer.write(pickle.dumps([(result, describe(result), result.to_dict()) for result in results]))
"""


def test_pickled_results_are_whole_after_their_process_has_ended_and_without_their_plugin():
    done = subprocess.run([sys.executable, "-c", PICKLING], capture_output=True, cwd=Path(__file__).parents[2])
    assert done.returncode == 0, done.stderr
    for result, contents, described in pickle.loads(done.stdout):
        assert (describe(result), result.to_dict()) == (contents, described)
        assert result.plot().data
