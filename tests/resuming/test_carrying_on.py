"""A folder from `--out` is carried on with, and nothing in it is computed twice."""

import json
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import elude
from elude.core.driving import advance
from elude.core.errors import InputError, SpecError
from elude.results import saving
from elude.running import single
from elude.running.local import FailedMembersWarning, prepare
from elude.spec.sweeps.overrides import read_override
from tests.bundling import new_store, take_up
from tests.formats.local_samples import HERE, SPECS, describe
from tests.serving import ELUDE, environment, wait_for
from tests.specs import endless_world, small_world

RUN = small_world(20)
SWEEP = RUN | {"sweep": {"grid": {"learner.inertia": [0.5, 1]}, "seeds": 2}}
PEAKS = {"seed": 1, "problem": {"kind": "moving-peaks", "environments": 2, "change_every": 400}, "learner": "mqso"}


class Steps(list):
    """The seed and number of each iteration that is computed. `error` is raised halfway through number `limit`."""

    limit, error = None, KeyboardInterrupt

    def __call__(self, experiment, evaluator):
        block = advance(experiment, evaluator, 0)
        if len(self) == self.limit:
            self.limit = None
            raise self.error
        self.append((experiment.spec.seed, block.first))
        return block


@pytest.fixture
def steps(monkeypatch):
    monkeypatch.setattr(single, "advance", counted := Steps())
    monkeypatch.setattr("elude.core.checkpointing.WORK_PER_SAVE", 0)
    monkeypatch.setattr("elude.core.checkpointing.BYTES_PER_SECOND", float("inf"))
    return counted


def run(spec, out=None, **options):
    return elude.run(spec, threads=1, out=out, **options)


@pytest.mark.parametrize("spec", [RUN, PEAKS, SPECS["maze"]], ids=["world", "peaks", "maze"])
@pytest.mark.parametrize("error", [KeyboardInterrupt, ZeroDivisionError])
def test_a_stopped_run_can_be_read_and_carries_on(tmp_path, steps, spec, error):
    whole = run(spec)
    steps.clear()
    steps.limit, steps.error = 3, error
    with pytest.raises(error):
        run(spec, tmp_path)
    part = elude.load_result(tmp_path)
    assert (part.status, part.iteration, bool(part.verify(1))) == ("paused", 3, True)
    assert describe(run(spec, tmp_path)) == describe(whole) == describe(run(spec, tmp_path))
    assert [number for _, number in steps] == list(range(1, whole.iteration + 1))
    assert [path.is_dir() for path in tmp_path.glob("runs/*")] == [True]


def test_a_stopped_sweep_says_what_is_missing_and_carries_on(tmp_path, steps):
    steps.limit = 30
    with pytest.raises(KeyboardInterrupt):
        run(SWEEP, out := tmp_path / "out")
    part = elude.load_result(out)
    assert (part.status, [row["n"] for row in part.table]) == ("paused", [1, 0])
    assert "1 of 4 (3 paused). Still missing: 1 of 'inertia=0.5' and 2 of 'inertia=1'." in part.verdict
    assert [part.result_of(member).iteration for member in part.members] == [20, 10, 0, 0]
    assert part.export(tmp_path / "report.html").stat().st_size
    assert take_up(new_store(f"sqlite:///{tmp_path}/elude.db"), b"".join(part.encoded("bundle"))).added == 4
    resumed = run(SWEEP, out)
    assert len(steps) == 80
    assert describe(resumed) == describe(run(SWEEP))


def test_a_failed_member_is_tried_again_from_its_checkpoint(tmp_path, steps):
    steps.limit, steps.error = 30, MemoryError
    with pytest.warns(FailedMembersWarning):
        run(SWEEP, tmp_path)
    assert "MemoryError" in elude.load_result(tmp_path).members[1].error
    assert (run(SWEEP, tmp_path).status, len(steps)) == ("finished", 80)


def test_only_new_runs_are_computed_and_all_take_the_new_labels(tmp_path, steps):
    run(SWEEP, tmp_path)
    larger = SWEEP | {"name": "larger", "sweep": {"grid": {"learner.inertia": [0.1, 0.5, 1]}, "seeds": 3}}
    result = run(larger, tmp_path)
    assert len(steps) == 9 * 20
    run(RUN | {"learner": RUN["learner"] | {"inertia": 0.5}}, shutil.copytree(tmp_path, tmp_path / "copy"))
    assert len(steps) == 9 * 20
    assert describe(result) == describe(elude.load_result(tmp_path)) == describe(run(larger))


@pytest.mark.parametrize("spec", [RUN, SWEEP], ids=["run", "sweep"])
def test_afresh_computes_everything_and_keeps_what_was_there(tmp_path, steps, spec):
    run(spec, tmp_path)
    once = len(steps)
    run(spec, tmp_path, afresh=True)
    assert (len(steps), len(list(tmp_path.glob("replaced/*/run.json")))) == (2 * once, once / 20)


@pytest.mark.parametrize(("spec", "times"), [(RUN, 1), (PEAKS, 2)], ids=["portable", "not"])
def test_another_platform_reuses_only_portable_kinds(tmp_path, steps, monkeypatch, spec, times):
    length = run(spec, tmp_path).iteration
    monkeypatch.setattr(saving, "PLATFORM", "elsewhere")
    run(spec, tmp_path)
    assert len(steps) == times * length


def test_another_version_of_a_kind_is_not_reused(tmp_path, steps, monkeypatch):
    monkeypatch.setattr(run(RUN, tmp_path).spec.learner, "version", 99)
    run(RUN, tmp_path)
    assert len(steps) == 40


@pytest.mark.parametrize(("name", "reused"), [("run", True), ("sweep", True), ("maze", True), ("gym", False)])
def test_a_folder_of_0_2_0_is_reused_where_that_is_sound(tmp_path, steps, name, reused):
    out = shutil.copytree(HERE / "v1/local" / name, tmp_path / name)
    result = run(SPECS[name], out)
    assert bool(steps) != reused
    ours, fresh = (getattr(each, "runs", [each]) for each in (result, run(SPECS[name])))
    assert [(each.digest, each.summary) for each in ours] == [(each.digest, each.summary) for each in fresh]


@pytest.mark.parametrize("spec", [RUN, SWEEP], ids=["run", "sweep"])
def test_a_spec_with_no_seed_keeps_the_one_that_its_folder_drew(tmp_path, spec):
    first, again, other = (describe(run(spec | {"seed": None}, tmp_path / name)) for name in "aab")
    assert first == again != other


@settings(max_examples=4)
@given(st.integers(1, 5).flatmap(lambda count: st.permutations(range(1, count + 1))))
def test_shards_in_any_order_make_the_whole(tmp_path_factory, order):
    out, seedless = tmp_path_factory.mktemp("out"), SWEEP | {"seed": None}
    finished = [len(run(seedless, out, shard=(shard, len(order))).runs) for shard in order]
    assert finished[0] == len(range(4)[order[0] - 1 :: len(order)])
    assert json.loads((out / "sweep.json").read_text())["table"] == run(SWEEP).table


@pytest.mark.parametrize(("spec", "shard"), [(RUN, (1, 2)), (SWEEP, (0, 2)), (SWEEP, (3, 2))])
def test_a_shard_that_does_not_exist_is_refused(spec, shard):
    with pytest.raises(InputError, match="shard"):
        run(spec, shard=shard)


def changed(spec, *texts):
    return prepare(spec, changes=dict(map(read_override, texts)))


def test_settings_are_changed_as_if_the_spec_said_so():
    spec = changed(RUN, "learner.inertia=5e-1", "problem.phases.*.iterations = 7", "name=1.10", "seed=4").to_dict()
    assert (spec["learner"]["inertia"], spec["name"], spec["seed"]) == (0.5, "1.10", 4)
    assert {phase["iterations"] for phase in spec["problem"]["phases"]} == {7}
    sweep = changed(SWEEP, "sweep.grid.learner.inertia=[0.1, 0.2, 0.3]", "sweep.seeds=3", "seed=5", "learner=pso")
    assert (len(sweep.cells), sweep.seeds, sweep.member(0, 5).learner.kind) == (3, [5, 6, 7], "pso")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("learner.inertia", "PATH=VALUE"),
        ("learner.social=[1", "not valid YAML"),
        ("learner.socail=1", "did you mean 'social'"),
        ("learner.inertia=0.2", "set sweep.grid.learner.inertia"),
        ("seed=3", "lists its seeds"),
    ],
)
def test_a_change_that_would_not_hold_is_refused(text, words):
    with pytest.raises((InputError, SpecError), match=words):
        changed(SWEEP | {"sweep": SWEEP["sweep"] | {"seeds": [1, 2]}}, text)


def started(folder, spec, *options):
    (folder / "spec.json").write_text(json.dumps(spec))
    (folder / "tmp").mkdir(exist_ok=True)
    command = [*ELUDE, "run", "spec.json", "--threads", "2", *options]
    return subprocess.Popen(command, cwd=folder, env=environment(TMPDIR=folder / "tmp"), stderr=subprocess.PIPE)


@pytest.mark.parametrize(("sweep", "how"), [({}, signal.SIGKILL), ({"sweep": {"seeds": 2}}, signal.SIGTERM)])
def test_a_command_that_is_killed_has_saved_as_it_went(tmp_path, sweep, how):
    with started(tmp_path, endless_world() | sweep, "--out", "out") as process:
        try:
            wait_for(lambda: list(tmp_path.glob("out/runs/seed-1-*.zip")) and (tmp_path / "out/bundle.json").exists())
        finally:
            process.send_signal(how)
        assert (process.communicate(timeout=60)[1], process.returncode) == (b"", -how)
    assert how == signal.SIGKILL or not list(tmp_path.rglob("*.part"))
    saved = elude.load_result(tmp_path / "out")
    saved = saved.result_of(saved.members[0]) if sweep else saved

    def stop(experiment, block):
        assert block.first == saved.iteration + 1
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(endless_world(), tmp_path / "out", watch=stop)
    assert elude.load_result(tmp_path / "out/run.json").verify(1)
    assert not list(tmp_path.rglob("*.part"))


def test_sigterm_leaves_no_temporary_folder(tmp_path):
    with started(tmp_path, endless_world() | {"sweep": {"seeds": 2}}) as process:
        try:
            wait_for(lambda: Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text())
            assert list(tmp_path.glob("tmp/elude-*"))
        finally:
            process.terminate()
        assert (process.communicate(timeout=60)[1], process.returncode) == (b"", -signal.SIGTERM)
    assert not list(tmp_path.glob("tmp/*"))
