import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import elude
from elude.core import evaluator
from elude.core.metrics import as_columns, digest_of
from elude.core.phases import Span
from elude.core.search.problem import search_measures, search_summary
from elude.core.state import pack, unpack
from tests.specs import small_world
from tests.toys import Target, register


@pytest.mark.parametrize("threads", [2, 3, 7])
def test_the_digest_is_the_same_for_any_thread_count(threads, monkeypatch):
    monkeypatch.setattr(evaluator, "SMALLEST_CHUNK_SECONDS", 1e-9)
    spec = small_world(learner={"particles": 53})
    assert elude.run(spec, threads=threads).digest == elude.run(spec, threads=1).digest


def test_seed_0_is_a_seed_like_any_other():
    zero, again, one = (elude.run(small_world(seed=seed)) for seed in (0, 0, 1))
    assert zero.spec.seed == 0
    assert zero.digest == again.digest != one.digest


def test_an_absent_seed_is_drawn_once_and_stored():
    first, second = (elude.run(small_world(seed=None)) for _ in range(2))
    assert first.digest != second.digest
    assert elude.run(first.spec.to_dict()).digest == first.digest


LEARNERS = [None, {"kind": "pso", "informed": True}, {"kind": "pso", "refresh_every": 3}]


@settings(max_examples=15)
@given(st.sampled_from(LEARNERS), st.sets(st.integers(1, 29), max_size=5))
def test_checkpoints_anywhere_change_nothing(learner, stops):
    spec = elude.Spec.parse(small_world(learner=learner))
    experiment, blocks = spec.problem.experiment(spec), []
    while not experiment.finished:
        blocks.append(experiment.advance(evaluator.Evaluator(1), 0))
        if experiment.iteration in stops:
            saved, experiment = pack(experiment.save()), spec.problem.experiment(spec)
            experiment.restore(unpack(saved))
    whole = elude.run(spec)
    assert digest_of(as_columns(experiment.columns, [block.rows for block in blocks])) == whole.digest
    assert [event for block in blocks for event in block.events] == whole.events


def test_held_out_scores_the_stored_strategy_every_tenth_iteration(monkeypatch):
    register(monkeypatch, Target)
    result = elude.run({"seed": 1, "problem": Target.kind})
    assert np.flatnonzero(~np.isnan(result.metrics["held_out"])).tolist() == [9, 19, 29, 39, 49, 59]
    assert result.metrics["held_out"][39] == 1 / (1 + ((result.strategies[40] + 2) ** 2).sum())
    assert result.summary["regret"] == pytest.approx(1 - np.nanmean(result.metrics["held_out"]))


@pytest.mark.parametrize(("informed", "expected"), [(True, ["phase_change", "restart"]), (False, ["phase_change"])])
def test_only_an_informed_learner_is_told_of_a_change(monkeypatch, informed, expected):
    register(monkeypatch, Target)
    events = elude.run({"problem": Target.kind, "learner": {"kind": "pso", "informed": informed}}).events
    assert [(e["id"], e["iteration"], e["kind"]) for e in events] == [(n, 31, k) for n, k in enumerate(expected, 1)]


def summary_of(scores, spans, fitness_range=(0, 1)):
    """With a lucky `best` in every iteration."""
    held_out = np.full(10 * len(scores), np.nan)
    held_out[9::10] = scores
    metrics = {"best": np.ones(len(held_out)), "held_out": held_out, "invalid": np.zeros(len(held_out))}
    return search_summary(metrics, [Span("", first, last) for first, last in spans], fitness_range)


def test_a_phase_is_judged_by_held_out_fitness_alone():
    summary = summary_of([0.2] * 10 + [n / 10 for n in range(1, 11)], [(1, 100), (101, 200)])
    found = [(phase["final"], phase["regret"], phase["recovery"]) for phase in summary["phases"]]
    assert found == [(0.2, pytest.approx(0.8), None), (1, pytest.approx(0.45), 69)]


def test_a_phase_too_short_for_a_score_is_not_measured():
    summary = summary_of([0.9, 0.9], [(1, 10), (11, 19), (20, 20)])
    assert [phase["final"] for phase in summary["phases"]] == [0.9, None, 0.9]
    assert {measure.name[:7] for measure in search_measures(summary)[2:]} == {"phase_1", "phase_3"}


def test_invalid_held_out_scores_never_flatter_a_run():
    scores = [1] * 15 + [math.nan] * 4 + [1]
    summary = summary_of(scores, [(1, 200)])
    assert (summary["final"], summary["regret"]) == (0.5, pytest.approx(0.2))
    assert "4 of 20 held-out scores" in summary["warnings"][0]
    assert summary_of(scores, [], None)["final"] is None
    assert summary_of(scores[::-1][2:], [], None)["final"] == 1
    assert summary_of([math.nan] * 3, [])["regret"] is None


def test_the_digest_knows_one_nan_and_every_bit_of_a_number():
    def digest(value):
        return digest_of(as_columns(["a"], [np.array([[1.0], [value]])]))

    assert digest(math.nan) == digest(-math.nan) != digest(0.5) != digest(math.nextafter(0.5, 1))


@given(st.integers(1, 200), st.integers(1, 9), st.sampled_from([1, 8, 16]))
def test_shares_cover_a_batch_once_and_know_their_place(size, parts, grain):
    shares = elude.Batch(np.arange(size)[:, None], 1, evaluation=100).split(parts, grain)
    assert len(shares) <= parts
    assert np.concatenate([share.candidates[:, 0] for share in shares]).tolist() == list(range(size))
    assert all(s.candidates[0, 0] == s.index == s.evaluation - 100 and s.index % grain == 0 for s in shares)
