"""Whatever exports also imports, from one state of the database, and no checkpoint reaches a kernel unchecked."""

import io
from dataclasses import replace

import numpy as np
import pytest

import elude
from elude.core.state import pack
from elude.learners.pso import Pso
from elude.results.bundles import format as layout
from elude.results.bundles.container import BadBundle
from elude.results.files.packing import zipped
from elude.results.reading import Bundle
from elude.spec.sweeps.plan import Sweep
from elude.spec.sweeps.settings import Seeds
from elude_store import sweeps
from elude_store.records import StoredRun
from elude_store.sweep_records import StoredSweep
from elude_store.transfer import exporting
from tests.bundling import bundle_of, changed, files_in, new_store, take_up
from tests.formats.drift import Drift
from tests.formats.local_samples import DRIFT, describe
from tests.specs import small_world
from tests.toys import register


@pytest.fixture
def store(tmp_path):
    return new_store(f"sqlite:///{tmp_path}/elude.db")


def exported(store, run_id):
    return b"".join(exporting.bundle_of_runs(store, [run_id], compress=True))


def test_large_and_repetitive_documents_come_back(store):
    result = elude.run(small_world(20), threads=1)
    spec = result.spec.to_dict()
    spec["learner"]["archive"]["strategies"] = [[0.0] * 99_000] * 3
    events = [result.events[0] | {"weights": [0.1] * 1_000_001}, *result.events[1:]]
    summary = result.summary | {"note": "[" * 1_200_000}
    large = replace(result, spec=elude.Spec.stored(spec), events=events, stored_summary=summary, error="x" * 5000)
    run_id = take_up(store, bundle_of(large)).runs[0]
    back = Bundle(io.BytesIO(exported(store, run_id))).run(run_id)
    assert (back.spec.to_dict(), back.events, back.summary, back.error) == (spec, events, summary, large.error)


def test_a_run_of_many_parts_comes_back(store):
    result, length = elude.run(small_world(20), threads=1), 30_000
    long = replace(
        result,
        metrics={name: np.resize(column, length) for name, column in result.metrics.items()}
        | {"iteration": np.arange(1, length + 1)},
        events=[{"id": n, "iteration": 5 * n, "kind": "tick"} for n in range(1, 5001)],
        strategies={10 * n: np.full(60, n / 7) for n in range(1, 3001)},
        state=result.state | {"iteration": length, "event_count": 5000},
    )
    run_id = take_up(store, bundle_of(long)).runs[0]
    assert describe(Bundle(io.BytesIO(exported(store, run_id))).run(run_id).result()) == describe(long)


def test_nothing_is_packed_tighter_than_a_reader_accepts():
    size = 16 * layout.MiB
    assert sum(map(len, zipped([("zeros", [bytes(size)], True)]))) * layout.GROWTH_IN_ALL > size


@pytest.mark.parametrize("moment", ["before", "between"])
def test_a_sweep_that_gets_more_seeds_meanwhile_is_exported_as_of_one_moment(database_url, monkeypatch, moment):
    database, members = new_store(database_url), StoredSweep.members.func
    with database.write() as connection:
        sweep_id = sweeps.add(connection, Sweep.parse(small_world() | {"sweep": {"seeds": 2}}), "me")

    def more_seeds():
        with database.write() as connection:
            sweeps.plan_seeds(database, sweep_id, Seeds(seeds=1))(connection)

    if moment == "before":
        more_seeds()
    else:
        monkeypatch.setattr(StoredSweep, "members", property(lambda sweep: more_seeds() or members(sweep)))
    sweep = elude.SweepResult.of(Bundle.of(exporting.bundle_of_sweep(database, sweep_id, compress=False)))
    assert list(Sweep.parse(sweep.spec.to_dict()).seeds) == [member.seed for member in sweep.members]
    assert len(sweep.members) == {"before": 3, "between": 2}[moment]
    database.engine.dispose()


@pytest.mark.parametrize("hindrance", ["a missing plug-in", "another version"])
def test_a_checkpoint_that_could_not_be_checked_is_checked_before_it_is_used(store, monkeypatch, hindrance):
    spec = DRIFT if hindrance == "a missing plug-in" else small_world(10, learner=DRIFT["learner"])
    with monkeypatch.context() as elsewhere:
        register(elsewhere, Drift)
        if hindrance == "another version":
            elsewhere.setattr(Pso, "version", Pso.version + 1)
        result = elude.run(spec, threads=1)
        smaller = elude.run(spec | {"learner": DRIFT["learner"] | {"particles": 2}}, threads=1)
        sound = bundle_of(result)
    forged = changed(sound, "checkpoint.npz", lambda _: pack(result.state | {"learner": smaller.state["learner"]}))
    forged = changed(forged, "run.json", {"id": "a" * 12})
    sound_id, forged_id = (take_up(store, bundle).runs[0] for bundle in (sound, forged))
    assert files_in(exported(store, sound_id))[f"runs/{sound_id}/checkpoint.npz"] == pack(result.state)

    register(monkeypatch, Drift)
    assert pack(StoredRun.get(store, sound_id).state) == pack(result.state)
    with pytest.raises(BadBundle, match=r"checkpoint\.learner\..* of shape"):
        _ = StoredRun.get(store, forged_id).state
