import json
import math
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from elude.core.charts import Measure
from elude.core.errors import InputError
from elude.spec.description import Description, Run
from elude.spec.model import Spec
from elude.statistics.curves import charted, curve
from elude.statistics.differences import holm
from elude.statistics.estimates import estimate, in_words
from elude.statistics.grouping import group_runs
from elude.statistics.measures import Measures
from elude.statistics.table import Group, Member, analyse, as_columns
from tests.specs import small_world

NEVER = math.inf


def groups(better="lower", **samples):
    return [
        Group(
            label,
            {"x": label},
            [Member("", "finished", Measures([Measure("m", "time", value, better)])) for value in values],
        )
        for label, values in samples.items()
    ]


@settings(max_examples=40)
@given(st.lists(st.integers(-1000, 1000).map(lambda n: n / 7), min_size=2, max_size=30, unique=True))
def test_estimates_agree_with_scipy(values):
    interval = stats.t.interval(0.95, len(values) - 1, np.mean(values), stats.sem(values))
    expected = [np.mean(values), *interval, np.median(values), stats.trim_mean(values, 0.25)]
    found = estimate(values)
    assert [found[key] for key in ("mean", "low", "high", "median", "iqm")] == pytest.approx(expected, abs=1e-9)


def test_one_value_has_no_interval():
    counts = {"n": 1, "never": 0, "invalid": 0}
    assert estimate([3.0]) == counts | {"mean": 3, "low": None, "high": None, "median": 3, "iqm": 3}


def test_a_run_that_never_recovers_is_counted_and_not_dropped():
    found = estimate([1, 2, 9, NEVER])
    assert found.pop("invalid") == 0
    assert found == {"n": 4, "never": 1, "mean": None, "low": None, "high": None, "median": 5.5, "iqm": 5.5}
    assert in_words(found) == "median 5.5; never in 1 of 4"

    result = analyse(groups(lucky=[1] + [NEVER] * 9, steady=range(50, 60)))
    assert [(row["rank"], row["verdict"]) for row in result["table"]] == [(2, "worse"), (1, "leads")]
    json.dumps(result, allow_nan=False)


def test_holm_by_hand():
    assert holm([0.04, 0.01, 0.03, 0.005], 4) == pytest.approx([0.06, 0.03, 0.06, 0.02])
    assert holm([0.01, 0.5], 10) == pytest.approx([0.1, 1])


def test_three_seeds_never_prove_anything_and_the_verdict_says_how_many_would():
    result = analyse(groups(a=[0, 0, 0], b=[NEVER] * 3))
    assert not result["comparisons"][0]["significant"]
    assert "at least 4 seeds" in result["verdict"]


def test_equal_cells_share_a_rank_and_do_not_differ():
    result = analyse(groups(a=[1.0] * 5, b=[1.0] * 5))
    assert [row["rank"] for row in result["table"]] == [1, 1]
    assert (result["comparisons"][0]["p"], result["comparisons"][0]["effect"]) == (1, 0)
    assert "same time" in result["verdict"]


def test_the_verdict_follows_the_direction_of_the_measure():
    result = analyse(groups("higher", low=range(8), high=range(10, 18), near=[n + 9.5 for n in range(8)]))
    assert result["verdict"] == (
        "'high' has the highest time (13.5 ± 2). It is significantly better than 'low', but not than 'near'."
    )
    assert "'high' beats 'low' on time, with a large effect" in result["comparisons"][1]["verdict"]


@pytest.mark.parametrize(("cells", "seeds", "trials"), [(4, 8, 150), (25, 15, 60)])
def test_noise_is_seldom_called_a_difference(cells, seeds, trials):
    rng = np.random.default_rng(1)
    results = (analyse(groups(**{f"c{n}": rng.normal(size=seeds) for n in range(cells)})) for _ in range(trials))
    assert sum(any(each["significant"] for each in result["comparisons"]) for result in results) <= 0.07 * trials


def test_only_finished_runs_count():
    (group,) = groups(a=[1, 3])
    group.members.extend([Member("", "running", Measures([Measure("m", "time", 99)])), Member("", "cancelled")])
    result = analyse([group, Group("empty", {"x": 2})])
    columns = as_columns(result["table"])
    assert [columns[name] for name in ("runs", "n", "failed", "m_mean")] == [[4, 0], [2, 0], [0, 0], [2, None]]
    assert "Runs finished: 2 of 4 (1 running, 1 cancelled)" in result["verdict"]
    assert "No finished run measures time in 'empty'" in result["verdict"]
    with pytest.raises(InputError, match="did you mean 'm'"):
        analyse([group], "mm")


def test_a_curve_takes_unequal_and_sparse_runs():
    runs = [np.array(values, float) for values in ([np.nan, 1], [np.nan, 2, 5, 7], [np.nan, 6, np.nan], [])]
    margin = stats.t.ppf(0.975, 2) * stats.sem([1, 2, 6])
    assert curve(runs) == {
        "iteration": [2, 3, 4],
        "mean": [3, 5, 7],
        "low": [pytest.approx(3 - margin), None, None],
        "high": [pytest.approx(3 + margin), None, None],
        "n": [3, 1, 1],
        "missing": [0, 1, 0],
    }
    assert curve([], 10)["iteration"] == []


def test_a_thinned_curve_keeps_its_spike():
    values = np.zeros(10_000)
    values[4321] = 1
    found = curve([values, values], max_points=50)
    assert len(found["mean"]) <= 50
    assert found["mean"][found["iteration"].index(4322)] == 1


def described(seed, learner, status="finished", **world):
    spec = Spec.parse(small_world(seed=seed, learner=learner, **world))
    return stored(spec, status)


def stored(spec, status="finished"):
    summary = {"regret": spec.seed, "final": 1, "phases": []}
    known = {"stored_summary": summary, "stored_description": Description.of(spec)}
    return Run(spec, {}, [], status=status, id=f"r{spec.seed}", **known)


def test_runs_are_grouped_by_all_but_seed_and_sorted_as_numbers():
    runs = [described(seed, {"restart_every": every}) for every in (100, 9, 20) for seed in (1, 3)]
    table = analyse(group_runs([*runs, runs[0], described(8, {"restart_every": 9}, "running")]))["table"]
    assert [row["settings"] for row in table] == [{"learner.restart_every": every} for every in (9, 20, 100)]
    assert [(row["runs"], row["n"], row["measures"]["regret"]["mean"]) for row in table] == [
        (3, 2, 2),
        (2, 2, 2),
        (3, 2, 2),
    ]


def test_groups_of_two_kinds_differ_by_kind_and_by_what_they_share():
    found = group_runs([described(1, {"kind": "pso"}), described(1, {"kind": "elude", "particles": 16}, food=3)])
    assert [group.label for group in found] == [
        "food=3, learner=elude, particles=16",
        "food=30, learner=pso, particles=32",
    ]
    assert group_runs([]) == []


@pytest.mark.parametrize(("seeds", "words"), [(6, "too few runs to tell"), (7, "worse")])
def test_cells_far_apart_are_never_called_close_for_want_of_seeds(seeds, words):
    found = analyse(groups(**{f"c{n}": [100 * n + seed for seed in range(seeds)] for n in range(9)}))
    assert {row["verdict"] for row in found["table"][1:]} == {words}
    for verdict in (found["verdict"], found["comparisons"][0]["verdict"]):
        assert ("too few runs" in verdict.lower()) == (seeds == 6)


def test_with_enough_seeds_overlapping_cells_are_called_close():
    found = analyse(groups(a=[1, 3, 5, 7], b=[2, 4, 6, 8]))
    assert (found["table"][1]["verdict"], "not significantly better" in found["verdict"]) == ("not clearly worse", True)


def test_fitness_of_any_scale_reads_in_a_few_digits():
    assert [in_words(estimate([value])) for value in (1.234e-30, 12_345.6, -1.7e300)] == [
        "1.23e-30",
        "12,346",
        "-1.7e+300",
    ]


def on_gym(seed, **settings):
    return stored(Spec.parse({"problem": {"kind": "gym"} | settings, "seed": seed}))


@pytest.mark.parametrize(
    ("first", "second", "scales"),
    [
        ({}, None, "gym CartPole-v1 (fitness 0 to 500) and world (fitness 0 to 1)"),
        ({"steps": 20}, {}, "(fitness 0 to 20) and gym CartPole-v1 (fitness 0 to 500)"),
        ({"env": "Acrobot-v1"}, {"env": "MountainCar-v0"}, "gym Acrobot-v1 and gym MountainCar-v0"),
    ],
)
def test_results_on_different_scales_are_not_ranked(first, second, scales):
    runs = [on_gym(1, **first), described(2, "elude") if second is None else on_gym(2, **second)]
    found = analyse(group_runs(runs))
    assert ("not ranked" in found["verdict"], scales in found["verdict"], found["comparisons"]) == (True, True, [])
    rows = [(row["rank"], row["verdict"], row["measures"]["regret"]["mean"]) for row in found["table"]]
    assert rows == [(None, "", 1), (None, "", 2)]
    assert charted([run.description for run in runs])["y_range"] is None


def test_results_on_one_scale_are_ranked_whatever_else_differs():
    runs = [on_gym(1, fitness_range=[0, 500]), on_gym(2, env="cartpole-V1"), described(3, "elude", "running")]
    assert [row["rank"] for row in analyse(group_runs(runs))["table"]] == [1, 2, None]
    assert charted([run.description for run in runs[:2]])["y_range"] == [0, 500]


def test_measures_keep_their_scale_between_processes():
    assert pickle.loads(pickle.dumps(Measures([Measure("m", "time", 1)], "world"))).scale == "world"


def test_problems_of_two_kinds_are_labelled_by_kind_and_by_what_differs_within_it():
    runs = [on_gym(1), described(1, "elude"), described(1, "elude", food=3)]
    labels = ["problem=gym", "problem=world, food=3", "problem=world, food=30"]
    assert [group.label for group in group_runs(runs)] == labels
